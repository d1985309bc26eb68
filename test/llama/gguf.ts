import { writeFileSync } from "node:fs";
import { GGMLQuantizationType, type GGUFTypedMetadata, GGUFValueType, serializeGgufMetadata } from "@huggingface/gguf";

const ALIGNMENT = 32;

/** A matrix of weights, all zero at first. A row is one output, and a column one input. */
export class Matrix {
  readonly columns: number;
  readonly values: Float32Array;
  /** As GGUF gives it, innermost first. */
  readonly shape: readonly number[];

  constructor(rows: number, columns: number, shape = [columns, rows]) {
    this.shape = shape;
    this.columns = columns;
    this.values = new Float32Array(rows * columns);
  }

  set(row: number, column: number, value: number): void {
    this.values[row * this.columns + column] = value;
  }
}

export interface Field {
  readonly type: GGUFValueType;
  readonly subType?: GGUFValueType;
  readonly value: string | number | boolean | readonly string[] | readonly number[];
}

export const field = {
  text: (value: string): Field => ({ type: GGUFValueType.STRING, value }),
  count: (value: number): Field => ({ type: GGUFValueType.UINT32, value }),
  float: (value: number): Field => ({ type: GGUFValueType.FLOAT32, value }),
  flag: (value: boolean): Field => ({ type: GGUFValueType.BOOL, value }),
  texts: (value: readonly string[]): Field => ({ type: GGUFValueType.ARRAY, subType: GGUFValueType.STRING, value }),
  floats: (value: readonly number[]): Field => ({ type: GGUFValueType.ARRAY, subType: GGUFValueType.FLOAT32, value }),
  integers: (value: readonly number[]): Field => ({ type: GGUFValueType.ARRAY, subType: GGUFValueType.INT32, value }),
};

/** Writes a GGUF file: the metadata, a table of the tensors, and their values. The library does only the first. */
export function writeGguf(file: string, fields: Record<string, Field>, tensors: Record<string, Matrix>): void {
  const metadata = {
    version: field.count(3),
    tensor_count: { type: GGUFValueType.UINT64, value: BigInt(Object.keys(tensors).length) },
    ...fields,
  } as GGUFTypedMetadata;
  // With an alignment of 1 the library adds no padding, which belongs after the table.
  const header = [serializeGgufMetadata(metadata, { alignment: 1 })];
  const data: Buffer[] = [];
  let offset = 0;
  for (const [name, matrix] of Object.entries(tensors)) {
    const values = padded([new Uint8Array(matrix.values.buffer)]);
    header.push(tableRow(name, matrix, offset));
    data.push(values);
    offset += values.length;
  }
  writeFileSync(file, Buffer.concat([padded(header), ...data]));
}

function tableRow(name: string, { shape }: Matrix, offset: number): Buffer {
  const uint32 = (value: number): Uint8Array => new Uint8Array(Uint32Array.of(value).buffer);
  const uint64 = (value: number): Uint8Array => new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
  return Buffer.concat([
    uint64(Buffer.byteLength(name)),
    Buffer.from(name),
    uint32(shape.length),
    ...shape.map(uint64),
    uint32(GGMLQuantizationType.F32),
    uint64(offset),
  ]);
}

function padded(parts: readonly Uint8Array[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat(parts, Math.ceil(length / ALIGNMENT) * ALIGNMENT);
}
