// A batch's tasks are stored as files of JSON, small enough for a node to read one whole.
import { hash } from "node:crypto";
import {
  type BatchPlan,
  FILE_ID_CHARS,
  type FileId,
  HerdcallError,
  IndexedTask,
  LIMITS,
  type TaskPage,
} from "@herdcall/protocol";
import { z } from "zod";
import { inGroups } from "../common/concurrency.ts";
import { isNotFound } from "../common/not-found.ts";
import { storeFile } from "../common/uploads.ts";
import type { Files } from "../ports/index.ts";

const PAGE = { tasks: 2000, chars: 256_000 };
const PAGES_AT_ONCE = 8;

const Page = z.array(IndexedTask);

interface Draft {
  readonly lines: string[];
  chars: number;
  namesFiles?: boolean;
}

function paginate(tasks: readonly IndexedTask[]): Draft[] {
  const pages: Draft[] = [];
  let total = 0;
  for (const task of tasks) {
    const line = JSON.stringify(task);
    if ((total += line.length) > LIMITS.batchChars) {
      throw new HerdcallError(
        "invalid",
        `A batch's tasks may have ${LIMITS.batchChars} characters in all. Split it, or attach long texts as files.`,
      );
    }
    let page = pages.at(-1);
    if (!page || page.lines.length === PAGE.tasks || page.chars >= PAGE.chars)
      pages.push((page = { lines: [], chars: 0 }));
    page.lines.push(line);
    page.chars += line.length;
    if (task.params.attachments) page.namesFiles = true;
  }
  return pages;
}

/** A page's id follows from its text and the `salt`, so a repeated request stores no second copy. */
export async function storePages(files: Files, tasks: readonly IndexedTask[], salt: string): Promise<TaskPage[]> {
  async function store({ lines, namesFiles }: Draft): Promise<TaskPage> {
    const json = `[${lines.join()}]`;
    const file = {
      fileId: hash("sha256", salt + json).slice(0, FILE_ID_CHARS),
      name: "tasks.json",
      type: "application/json",
    };
    const { size } = await storeFile(files, file, Buffer.from(json));
    return { ...file, size, count: lines.length, namesFiles };
  }
  return inGroups(paginate(tasks), PAGES_AT_ONCE, store);
}

/** Empty once the page is gone. */
export async function readPage(files: Files, fileId: FileId): Promise<IndexedTask[]> {
  const opened = await files.open(fileId);
  try {
    return opened ? Page.parse(JSON.parse(Buffer.concat(await Array.fromAsync(opened.bytes)).toString())) : [];
  } catch (error) {
    // An erasure that a crash cut short leaves a page that opens and has no bytes.
    if (isNotFound(error)) return [];
    throw error;
  }
}

/** The files that a batch's tasks have as attachments. */
export async function attachmentsIn(files: Files, { options, pages }: BatchPlan): Promise<FileId[]> {
  const fileIds = new Set(options.defaults?.attachments);
  for (const page of pages.filter(({ namesFiles }) => namesFiles)) {
    for (const { params } of await readPage(files, page.fileId))
      for (const fileId of params.attachments ?? []) fileIds.add(fileId);
  }
  return [...fileIds];
}
