import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Source } from "./find.ts";

const RELEASE = "v2.15.1";
const DEBIAN_SUITE = "forky";
const DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg";
const TIMEOUT_MS = 240_000;

export function defaultSource(): Source {
  // Ubuntu has /etc/debian_version too, but not Debian's keys.
  const onDebian = existsSync("/etc/debian_version") && existsSync(DEBIAN_KEYRING);
  return onDebian ? debianArchive : makersRelease("https://github.com/nats-io/nats-server/releases/download");
}

/** The signed package from Debian's testing suite, through a private apt state: no root, and nothing installed. */
const debianArchive: Source = {
  name: `Debian's ${DEBIAN_SUITE} archive`,
  async download(directory) {
    for (const folder of ["lists/partial", "cache/archives/partial", "empty"]) {
      await mkdir(join(directory, folder), { recursive: true });
    }
    const entry = `deb [signed-by=${DEBIAN_KEYRING}] ${await debianMirror(directory)} ${DEBIAN_SUITE} main\n`;
    await writeFile(join(directory, "sources.list"), entry);
    await writeFile(join(directory, "status"), "");
    const options = Object.entries({
      "Dir::Etc::SourceList": join(directory, "sources.list"),
      "Dir::Etc::SourceParts": join(directory, "empty"),
      "Dir::State::Lists": join(directory, "lists"),
      "Dir::State::status": join(directory, "status"),
      "Dir::Cache": join(directory, "cache"),
      "Acquire::Languages": "none",
    }).flatMap(([key, value]) => ["-o", `${key}=${value}`]);

    await run(directory, "apt-get", [...options, "update", "--error-on=any"]);
    await run(directory, "apt-get", [...options, "download", "nats-server"]);
    const packages = (await readdir(directory)).filter((file) => file.endsWith(".deb"));
    await run(directory, "dpkg-deb", ["-x", ...packages, "root"]);
    return join(directory, "root/usr/sbin/nats-server");
  },
};

async function debianMirror(directory: string): Promise<string> {
  const query = ["indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Identifier: Packages"];
  const mirrors = (await run(directory, "apt-get", query)).split("\n");
  // Third parties use the same layout, as in https://download.docker.com/linux/debian/.
  const own = mirrors.filter((uri) => uri.endsWith("/debian/") && !uri.endsWith("/linux/debian/"));
  return own[0] ?? "http://deb.debian.org/debian/";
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
