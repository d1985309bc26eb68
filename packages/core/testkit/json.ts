/** Encodes a value now, and gives a fresh copy of it at each call, as a wire or a disk would. */
export function encode<Value>(value: Value): () => Value {
  const text: string | undefined = JSON.stringify(value);
  return () => (text === undefined ? undefined : JSON.parse(text));
}
