import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import type { Source } from "./find.ts";

const RELEASE = "v2.15.1";
const DEBIAN_SUITE = "forky";
const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";
const TIMEOUT_MS = 240_000;

/** In the order that they are tried. */
export function defaultSources(): Source[] {
  // Ubuntu has /etc/debian_version too, but not Debian's keys.
  const onDebian = existsSync("/etc/debian_version") && existsSync(DEBIAN_KEYRING);
  const release = makersRelease("https://github.com/nats-io/nats-server/releases/download");
  return onDebian ? [debianArchive, release] : [release];
}

/** The signed package from Debian's testing suite. It needs no root, and installs nothing. */
const debianArchive: Source = {
  name: `Debian's ${DEBIAN_SUITE} archive`,
  async download(directory) {
    const apt = await privateApt(directory, await debianMirror(directory), DEBIAN_SUITE);
    await apt("update", "--error-on=any");
    await apt("download", "nats-server");
    const packages = (await readdir(directory)).filter((file) => file.endsWith(".deb"));
    await run(directory, "dpkg-deb", ["-x", ...packages, "root"]);
    return join(directory, "root/usr/sbin/nats-server");
  },
};

/** An apt-get that keeps its state in `directory`, knows one archive, and trusts only Debian's keys. */
async function privateApt(
  directory: string,
  uri: string,
  suite: string,
): Promise<(...args: string[]) => Promise<string>> {
  for (const folder of ["lists/partial", "cache/archives/partial", "empty"]) {
    await mkdir(join(directory, folder), { recursive: true });
  }
  await writeFile(join(directory, "sources.list"), `deb [signed-by=${DEBIAN_KEYRING}] ${uri} ${suite} main\n`);
  await writeFile(join(directory, "status"), "");
  const options = Object.entries({
    "Dir::Etc::SourceList": join(directory, "sources.list"),
    "Dir::Etc::SourceParts": join(directory, "empty"),
    "Dir::State::Lists": join(directory, "lists"),
    "Dir::State::status": join(directory, "status"),
    "Dir::Cache": join(directory, "cache"),
    "Acquire::Languages": "none",
  }).flatMap(([key, value]) => ["-o", `${key}=${value}`]);
  return (...args) => run(directory, "apt-get", [...options, ...args]);
}

/**
 * The address at which this machine reaches Debian's main archive, which may be a mirror or a cache. Third-party
 * archives look the same, so an apt source counts only if it uses Debian's signing keys. No host is contacted.
 */
export async function debianMirror(directory: string): Promise<string> {
  const format = "$(REPO_URI)\t$(RELEASE)\t$(FILENAME)\t$(SOURCESENTRY)";
  const query = ["indextargets", "--no-release-info", "--format", format, "Identifier: Packages", "Component: main"];
  for (const line of (await run(directory, "apt-get", query)).split("\n").filter(Boolean)) {
    const [uri = "", suite = "", index = "", entry = ""] = line.split("\t");
    // Debian signs its security archive too, which has no testing suite.
    if (/-security$|\/updates$|-debug$/.test(suite)) continue;
    if (await namesDebianKeyring(entry.replace(/:\d+$/, ""), uri)) return uri;
    if (await isSignedByDebian(index.replace(/_main_binary-.*$/, "_InRelease"), directory)) return uri;
  }
  return "http://deb.debian.org/debian/";
}

/** Whether a source list says that the archive at `uri` is signed by Debian. This needs no earlier `apt-get update`. */
async function namesDebianKeyring(sourceList: string, uri: string): Promise<boolean> {
  const text = (await readFile(sourceList, "utf8")).replaceAll(/^[ \t]*#.*\n|#.*/gm, "");
  const bare = (address: string): string => address.replace(/\/$/, "");
  return text
    .split(sourceList.endsWith(".sources") ? /\n\s*\n/ : "\n")
    .filter((entry) => entry.split(/\s+/).map(bare).includes(bare(uri)))
    .some((entry) =>
      /signed-by[=:]\s*\/usr\/share\/keyrings\/debian-archive-keyring\.(gpg|pgp)[\s\]]/i.test(`${entry}\n`),
    );
}

/**
 * Anyone can write `Origin: Debian` in a release file. So this copies the file into a local archive, and has apt check
 * its signature against Debian's keys.
 */
async function isSignedByDebian(releaseFile: string, directory: string): Promise<boolean> {
  const release = await readFile(releaseFile, "utf8").catch(() => "");
  if (!/^Origin: Debian\nLabel: Debian$/m.test(release)) return false;
  const copy = await mkdtemp(join(directory, "release-"));
  await mkdir(join(copy, "dists/copy"), { recursive: true });
  await writeFile(join(copy, "dists/copy/InRelease"), release);
  const apt = await privateApt(copy, pathToFileURL(copy).href, "copy");
  // The copy has no package lists, and may be past its date.
  const indexes = ["Packages", "DEP-11", "DEP-11-icons", "DEP-11-icons-small", "Contents-deb", "CNF"];
  const options = [
    "Acquire::Check-Valid-Until",
    ...indexes.map((name) => `Acquire::IndexTargets::deb::${name}::DefaultEnabled`),
  ];
  return apt(...options.flatMap((option) => ["-o", `${option}=false`]), "update", "--error-on=any").then(
    () => true,
    () => false,
  );
}

/** The NATS project's own build, checked against the checksums published with it. */
export function makersRelease(baseUrl: string): Source {
  const build = `nats-server-${RELEASE}-${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;
  const asset = `${build}.tar.gz`;
  return {
    name: `${baseUrl}/${RELEASE}`,
    async download(directory) {
      const sums = (await get(`${baseUrl}/${RELEASE}/SHA256SUMS`)).toString();
      const line = sums.split("\n").find((candidate) => candidate.trimEnd().endsWith(asset));
      if (line === undefined) throw new Error(`the release has no ${asset}`);
      const archive = await get(`${baseUrl}/${RELEASE}/${asset}`);
      if (!line.startsWith(createHash("sha256").update(archive).digest("hex"))) {
        throw new Error(`${asset} does not match its checksum`);
      }
      await writeFile(join(directory, asset), archive);
      await run(directory, "tar", ["-xzf", asset, `${build}/nats-server`]);
      return join(directory, build, "nats-server");
    },
  };
}

async function get(url: string): Promise<Buffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

async function run(cwd: string, program: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(program, args, { cwd, timeout: TIMEOUT_MS })).stdout;
}
