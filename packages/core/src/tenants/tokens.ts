// A token is `hct.<tenant>.<secret>`, with no tenant for a login that sees everything. Only its hash is stored.
import { hash } from "node:crypto";
import { HerdcallError, type NewToken, type Tenant, type TenantId, TokenView } from "@herdcall/protocol";
import { z } from "zod";
import { updateValue } from "../common/values.ts";
import type { Store, System } from "../ports/index.ts";
import { Recent } from "./recent.ts";
import { keys } from "./records.ts";
import type { Standings } from "./standings.ts";

const SECRET_CHARS = 40;
const TOKEN = new RegExp(`^hct\\.([\\w-]{0,64})\\.[a-z0-9]{${SECRET_CHARS}}$`);
const TOKEN_ID_CHARS = 16;
const TOKEN_ID = new RegExp(`^[0-9a-f]{${TOKEN_ID_CHARS}}$`);
/** A revoked token leaves an empty value, which then expires. */
const REVOKED_MS = 60_000;

const StoredToken = TokenView.extend({ hash: z.string(), tenantCreatedAt: z.number().optional() });
type StoredToken = z.infer<typeof StoredToken>;

/** Who is asking. With no tenant, it is the operator. */
export interface Caller {
  readonly tenant?: TenantId;
  readonly readOnly?: boolean;
}

export class Tokens {
  readonly #ports: Pick<Store, "values"> & System;
  readonly #standings: Standings;
  readonly #recent: Recent<StoredToken | undefined>;

  constructor(ports: Pick<Store, "values"> & System, standings: Standings) {
    this.#ports = ports;
    this.#standings = standings;
    this.#recent = new Recent(
      ports.clock,
      async (key) => StoredToken.safeParse((await ports.values.get(key)).value).data,
      Boolean,
    );
  }

  async create(tenant: Tenant | undefined, readOnly: boolean): Promise<NewToken> {
    const { values, ids, clock } = this.#ports;
    const token = `hct.${tenant?.id ?? ""}.${ids.token(SECRET_CHARS)}`;
    const digest = hash("sha256", token);
    const view = { tokenId: digest.slice(0, TOKEN_ID_CHARS), readOnly, createdAt: clock.now() };
    const stored: StoredToken = { ...view, hash: digest, tenantCreatedAt: tenant?.createdAt };
    await updateValue(values, keys.token(tenant?.id, view.tokenId), () => stored);
    return { token, ...view };
  }

  async list(tenant: Tenant | undefined): Promise<TokenView[]> {
    const tokens: TokenView[] = [];
    for await (const { value } of this.#ports.values.list(keys.tokens(tenant?.id))) {
      const { data } = StoredToken.safeParse(value);
      if (data && data.tenantCreatedAt === tenant?.createdAt) tokens.push(TokenView.parse(data));
    }
    return tokens;
  }

  async revoke(tenant: Tenant | undefined, tokenId: string): Promise<void> {
    // The text is not repeated in the error, as it may be the token itself.
    const unknown = new HerdcallError(
      "not_found",
      "There is no token with this id. Give the tokenId that came with the token.",
    );
    if (!TOKEN_ID.test(tokenId)) throw unknown;
    const key = keys.token(tenant?.id, tokenId);
    const revoked = (stored: unknown): null => {
      if (stored === undefined) throw unknown;
      return null;
    };
    await updateValue(this.#ports.values, key, revoked, REVOKED_MS);
    this.#recent.forget(key);
  }

  async callerOf(token: string): Promise<Caller | undefined> {
    const [, named] = TOKEN.exec(token) ?? [];
    if (named === undefined) return undefined;
    const [tenant, digest] = [named || undefined, hash("sha256", token)];
    const stored = await this.#recent.get(keys.token(tenant, digest.slice(0, TOKEN_ID_CHARS)));
    if (stored?.hash !== digest) return undefined;
    if (tenant === undefined) return { readOnly: true };
    const current = (await this.#standings.of(tenant)).tenant;
    return current && current.createdAt === stored.tenantCreatedAt ? { tenant, readOnly: stored.readOnly } : undefined;
  }
}
