import { announcePermissions, clientPermissions, nodePermissions } from "@herdcall/node/adapters/nats/permissions";
// Prints nats/logins.conf for a namespace: node deploy/logins.ts [namespace] > deploy/nats/logins.conf
import { checkNamespace } from "@herdcall/node/adapters/nats/wire/names";

const LOGINS = { node: nodePermissions, client: clientPermissions, reader: announcePermissions };

function allow(action: string, subjects: readonly string[]): string {
  const lines = [...new Set(subjects)].map((subject) => `          "${subject}"`);
  return `        ${action}: [\n${lines.join("\n")}\n        ]`;
}

export function loginsConf(namespace: string): string {
  checkNamespace(namespace);
  const users = Object.entries(LOGINS).map(([user, permissions]) => {
    const { publish, subscribe } = permissions(namespace);
    return `    {
      user: ${user}
      password: $NATS_${user.toUpperCase()}_PASSWORD
      permissions {
${allow("publish", publish)}
${allow("subscribe", subscribe)}
      }
    }`;
  });
  return `# Made by deploy/logins.ts for the namespace "${namespace}".
authorization {
  timeout: 10
  users: [
${users.join("\n")}
  ]
}
`;
}

if (import.meta.main) process.stdout.write(loginsConf(process.argv[2] ?? "herdcall"));
