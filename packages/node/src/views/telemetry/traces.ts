import { setTimeout as sleep } from "node:timers/promises";
import type { Logger, Observer } from "@herdcall/core";
import { HerdcallError } from "@herdcall/protocol";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, TraceFlags } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import {
  BatchSpanProcessor,
  RandomIdGenerator,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from "@opentelemetry/sdk-trace";
import { VERSION } from "../../system/version.ts";
import { type FinishedSpan, spansOf } from "./spans.ts";

const BATCHES = { scheduledDelayMillis: 1000, maxQueueSize: 20_000 };
const FLUSH_AT_CLOSE_MS = 3000;

function sampleRatio(): number {
  const { OTEL_TRACES_SAMPLER: sampler = "", OTEL_TRACES_SAMPLER_ARG: argument } = process.env;
  if (sampler.endsWith("always_off")) return 0;
  const ratio = sampler.endsWith("traceidratio") && argument ? Number(argument) : 1;
  if (ratio >= 0 && ratio <= 1) return ratio;
  throw new HerdcallError("config", `OTEL_TRACES_SAMPLER_ARG is "${argument}". Use a number from 0 to 1.`);
}

/** The SDK drops spans in silence when the collector is away. This says so once for each outage. */
function reporting(exporter: SpanExporter, log: Logger): SpanExporter {
  let failing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        if (result.error && !failing) {
          const remedy = "Check that OTEL_EXPORTER_OTLP_ENDPOINT is a collector's OTLP/HTTP address, often port 4318.";
          log.warn({ error: result.error.message }, `cannot export traces, so they are dropped. ${remedy}`);
        }
        failing = result.error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

/** Uses its own tracer provider, because the global one may belong to a program that embeds this node. */
export function exportTraces(nodeId: string, log: Logger): Observer & { close(): Promise<void> } {
  const random = new RandomIdGenerator();
  // The SDK takes ids only from a generator, which it calls while a span starts.
  let starting: FinishedSpan | undefined;
  const identity = { "service.name": "herdcall", "service.version": VERSION, "service.instance.id": nodeId };
  const provider = new TracerProvider({
    resource: resourceFromAttributes(identity).merge(detectResources({ detectors: [envDetector] })),
    // It decides by trace id, so all nodes keep or drop the same trees.
    sampler: new TraceIdRatioBasedSampler(sampleRatio()),
    idGenerator: {
      generateTraceId: () => starting?.traceId ?? random.generateTraceId(),
      generateSpanId: () => starting?.spanId ?? random.generateSpanId(),
    },
    spanLimits: { attributeValueLengthLimit: 1024 },
    spanProcessors: [new BatchSpanProcessor({ exporter: reporting(new OTLPTraceExporter(), log), ...BATCHES })],
  });
  const tracer = provider.getTracer("herdcall", VERSION);

  function record(finished: FinishedSpan): void {
    const { traceId, parentSpanId: spanId, name, from, to, attributes, errorType } = (starting = finished);
    const parent = spanId
      ? trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags: TraceFlags.SAMPLED })
      : ROOT_CONTEXT;
    const kind = finished.isRemoteCall ? SpanKind.CLIENT : SpanKind.INTERNAL;
    const span = tracer.startSpan(name, { kind, attributes, startTime: new Date(from) }, parent);
    if (errorType) span.setAttribute("error.type", errorType).setStatus({ code: SpanStatusCode.ERROR });
    span.end(new Date(Math.max(from, to)));
  }

  return {
    committed: (commit) => spansOf(commit).forEach(record),
    async close() {
      // `reporting` has already logged a failure.
      const flushed = provider.shutdown().catch(() => {});
      await Promise.race([flushed, sleep(FLUSH_AT_CLOSE_MS, undefined, { ref: false })]);
    },
  };
}
