import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import protobuf from "protobufjs";

/** The fields of OTLP's trace request that the tests read. */
const Request = protobuf
  .parse(`syntax = "proto3";
    message Request { repeated ResourceSpans resourceSpans = 1; }
    message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
    message Resource { repeated Pair attributes = 1; }
    message ScopeSpans { repeated Span spans = 2; }
    message Span {
      bytes traceId = 1; bytes spanId = 2; bytes parentSpanId = 4; string name = 5;
      fixed64 start = 7; fixed64 end = 8; repeated Pair attributes = 9;
    }
    message Pair { string key = 1; Value value = 2; }
    message Value { string text = 1; int64 whole = 3; double real = 4; }`)
  .root.lookupType("Request");

export interface Span {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId?: string;
  readonly name: string;
  readonly start: number;
  readonly end: number;
  /** With those of its resource. */
  readonly attributes: Record<string, string | number>;
}

function attributesOf(pairs: { key: string; value: object }[]): Record<string, string | number> {
  return Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));
}

/** Stands in for an OpenTelemetry collector. */
export async function startCollector() {
  const spans: Span[] = [];
  const bodies: Buffer[] = [];
  const server = createServer((request, response) => {
    if (request.url !== "/v1/traces") return void response.writeHead(404).end();
    void buffer(request).then((body) => {
      bodies.push(body);
      const { resourceSpans } = Request.toObject(Request.decode(body), { bytes: String, longs: Number });
      for (const { resource, scopeSpans } of resourceSpans) {
        for (const span of scopeSpans.flatMap((scope: { spans: unknown[] }) => scope.spans)) {
          spans.push({ ...span, attributes: attributesOf([...resource.attributes, ...span.attributes]) });
        }
      }
      response.end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, spans, bodies, close: () => server.close().closeAllConnections() };
}
