import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const output = (command: string, args: string[], cwd?: string) =>
  execFileSync(command, args, { cwd, encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });

/** Unpacks Debian unstable's Synapse and all that it needs under `dir`, without root, and returns that tree. */
export function installSynapse(dir: string): string {
  const root = join(dir, "root");
  if (existsSync(root)) return root;
  console.error(`Fetching Synapse from Debian unstable into ${dir} (once, about 300 MB unpacked).`);

  const mirror = output("apt-get", ["indextargets", "--no-release-info", "--format", "$(REPO_URI)"])
    .split("\n")
    .find((uri) => uri.endsWith("/debian/"));
  if (!mirror) throw new Error("This needs a Debian system: apt knows no Debian mirror.");

  const apt = join(dir, "apt");
  rmSync(apt, { recursive: true, force: true });
  for (const path of ["lists/partial", "cache/archives/partial", "empty"])
    mkdirSync(join(apt, path), { recursive: true });
  writeFileSync(join(apt, "status"), "");
  writeFileSync(
    join(apt, "sources.list"),
    `deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] ${mirror} sid main\n`,
  );
  const options = Object.entries({
    "Dir::Etc::SourceList": "sources.list",
    "Dir::Etc::SourceParts": "empty",
    "Dir::State::Lists": "lists",
    "Dir::State::status": "status",
    "Dir::Cache": "cache",
  }).flatMap(([name, path]) => ["-o", `${name}=${join(apt, path)}`]);
  output("apt-get", [...options, "update", "--error-on=any"]);
  output("apt-get", [...options, "install", "-y", "--download-only", "--no-install-recommends", "matrix-synapse"]);

  const archives = join(apt, "cache/archives");
  const unpacked = join(apt, "root");
  for (const file of readdirSync(archives).filter((name) => name.endsWith(".deb"))) {
    output("dpkg-deb", ["-x", join(archives, file), unpacked]);
  }
  renameSync(unpacked, root);
  rmSync(apt, { recursive: true });
  return root;
}
