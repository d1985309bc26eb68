import { randomBytes } from "node:crypto";
import type { Files, NewFile } from "@herdcall/core";
import { expect, test } from "vitest";
import type { Nodes } from "./worlds.ts";

export const newFile = (fields: Partial<NewFile> = {}): NewFile => ({
  fileId: randomBytes(12).toString("hex"),
  name: '../ré "sumé"\r\n*>.txt',
  type: "text/plain",
  ...fields,
});

export async function* sourceOf(...parts: (Uint8Array | Error)[]) {
  for (const part of parts) {
    if (part instanceof Error) throw part;
    yield part;
  }
}

/** As hex, which is far quicker to compare than a buffer. */
export async function contentOf(files: Files, fileId: string) {
  const opened = await files.open(fileId);
  return opened && Buffer.concat(await Array.fromAsync(opened.bytes)).toString("hex");
}

export function filesContract(nodes: Nodes) {
  const stored = async () => (await nodes.a.files.put(newFile(), sourceOf(Buffer.from("bytes")))).fileId;
  const exists = async (fileId: string) => (await nodes.b.files.open(fileId)) !== undefined;

  test("an unknown file is absent, and holding it does nothing", async () => {
    const { fileId } = newFile();
    await nodes.a.files.hold(fileId, "session", Infinity);
    await nodes.a.files.eraseTenant("nobody");
    expect(await exists(fileId)).toBe(false);
  });

  test.each([[[]], [[0, 1]], [[131_072]], [[70_000, 1_500_000, 3]]])(
    "a file that comes in parts of %j bytes is read back by another node",
    async (sizes) => {
      const parts = sizes.map((size) => randomBytes(size));
      const whole = Buffer.concat(parts);
      const file = newFile({ root: "agent:main:main" });
      expect(await nodes.a.files.put(file, sourceOf(...parts))).toEqual({ ...file, size: whole.length });
      expect((await nodes.b.files.open(file.fileId))?.file).toEqual({ ...file, size: whole.length });
      expect(await contentOf(nodes.b.files, file.fileId)).toBe(whole.toString("hex"));
    },
  );

  test("the error of a source is passed on, and the id stays free", async () => {
    const [file, error] = [newFile(), new Error("cut off")];
    await expect(nodes.a.files.put(file, sourceOf(randomBytes(300_000), error))).rejects.toBe(error);
    expect(await exists(file.fileId)).toBe(false);
    expect(await nodes.a.files.put(file, sourceOf(Buffer.from("abc")))).toMatchObject({ size: 3 });
  });

  test("every put of one id gives the same file", async () => {
    const file = newFile();
    const put = (files: Files, size: number) => files.put(file, sourceOf(Buffer.alloc(size, size)));
    const [first, rival] = await Promise.all([put(nodes.a.files, 1), put(nodes.b.files, 2)]);
    expect([rival, await put(nodes.b.files, 3)]).toEqual([first, first]);
    expect(await contentOf(nodes.a.files, file.fileId)).toBe(first.size === 1 ? "01" : "0202");
  });

  test("a file is gone once its last hold ends, and its id can be used again", async () => {
    const fileId = await stored();
    await nodes.a.files.hold(fileId, "one", Infinity);
    await nodes.a.files.hold(fileId, "two *>", Date.now() + 60_000);
    await nodes.b.files.hold(fileId, "one", 0);
    expect(await exists(fileId)).toBe(true);
    await nodes.a.files.hold(fileId, "one", Infinity);
    await nodes.a.files.hold(fileId, "two *>", 0);
    expect(await exists(fileId)).toBe(false);

    await nodes.a.files.put(newFile({ fileId }), sourceOf(Buffer.from([7])));
    await nodes.a.files.hold(fileId, "one", Infinity);
    await nodes.a.files.hold(fileId, "two *>", 0);
    expect(await contentOf(nodes.b.files, fileId)).toBe("07");
  });

  test("erasing a tenant's files takes those that are held, and leaves everyone else's", async () => {
    const files = ["gone", "gone", "gone-2", undefined].map((tenant) => newFile({ tenant }));
    for (const file of files) await nodes.a.files.put(file, sourceOf(Buffer.from("bytes")));
    await nodes.a.files.hold(files[0]!.fileId, "session", Infinity);
    await Promise.all([nodes.a.files.eraseTenant("gone"), nodes.b.files.eraseTenant("gone")]);
    const left = await Promise.all(files.map(async ({ fileId }) => (await nodes.b.files.open(fileId))?.file));
    expect(left).toEqual([undefined, undefined, ...files.slice(2).map((file) => ({ ...file, size: 5 }))]);
  });

  test("holds that end at the same moment erase the file", async () => {
    const fileId = await stored();
    const holdAll = (until: number) =>
      Promise.all(Array.from({ length: 20 }, (_, i) => nodes[i % 2 ? "a" : "b"].files.hold(fileId, `s${i}`, until)));
    await holdAll(Infinity);
    await holdAll(0);
    expect(await exists(fileId)).toBe(false);
  });

  test("a hold that races with the end of the last one either keeps the file or finds it gone", async () => {
    const race = async (readsFirst: number) => {
      const fileId = await stored();
      const late = async () => {
        for (let read = 0; read < readsFirst; read++) await exists(fileId);
        await nodes.b.files.hold(fileId, "new", Infinity);
        return exists(fileId);
      };
      const [wasKept] = await Promise.all([late(), nodes.a.files.hold(fileId, "old", 0)]);
      expect(await contentOf(nodes.a.files, fileId)).toBe(wasKept ? Buffer.from("bytes").toString("hex") : undefined);
    };
    await Promise.all(Array.from({ length: 24 }, (_, readsFirst) => race(readsFirst)));
  });
}
