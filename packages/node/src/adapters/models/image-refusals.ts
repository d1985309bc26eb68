import type { FileId } from "@herdcall/protocol";
import type { Image } from "./image-cache.ts";
import type { Plan } from "./plan.ts";
import type { Quirks } from "./response/quirks.ts";
import { figureIn, type ServerError } from "./response/server-error.ts";

const MAX_REMEMBERED = 1000;
/** Each costs a request. With more suspects than this, a bad image takes the others of its group with it. */
const MAX_GROUPS = 4;

const NAMES_IMAGES = /image|support vision|multi-?modal|mmproj/i;
const NO_VISION =
  /image(?:s| inputs?|_url) (?:is|are) (?:not|only) supported|support (?:images?|vision|multi-?modal)(?! (?:format|type))|not a multi-?modal|unknown variant .image_url|at most 0 image/i;
const MOST_IMAGES = [
  /(?:at most|up to|maximum of|more than) (\d+) image/i,
  /too many images\D{0,40}(?:max|limit)\D{0,20}(\d+)/i,
];
const TOO_WIDE = /dimension|pixel|resolution/i;
const TOO_LARGE = /too (?:large|big)|exceed|\bsize\b/i;

/** Whether an error blames the images in a request, by its words or by the size of the body. */
export function blamesImages({ status, message }: ServerError): boolean {
  // Too many tokens are for compaction to cure.
  return (status === 413 || NAMES_IMAGES.test(message)) && !/token/i.test(message);
}

/** Quirks with which the request has fewer images. Servers seldom say which one they refuse, so this may be a guess. */
export function withFewerImages(error: ServerError, { images: { shown }, quirks, ref }: Plan): Quirks | undefined {
  if (shown.length === 0) return undefined;
  const { message, status } = error;
  if (NO_VISION.test(message)) return { maxImages: 0 };
  const most = figureIn(message, MOST_IMAGES);
  if (most && most < shown.length) return { maxImages: most };
  if (shown.length > 1 && /too many images/i.test(message)) return { maxImages: Math.floor(shown.length / 2) };

  const refusing = (images: readonly Image[]): FileId[] =>
    [...(quirks.refusedImages ?? []), ...images.map(({ fileId }) => fileId)].slice(-MAX_REMEMBERED);
  const withoutLargest = (measure: (image: Image) => number): Quirks => ({
    refusedImages: refusing([shown.reduce((a, b) => (measure(b) >= measure(a) ? b : a))]),
    imageTrials: undefined,
  });
  if (TOO_WIDE.test(message)) return withoutLargest((image) => image.longestSide);
  if (status === 413 || TOO_LARGE.test(message)) return withoutLargest((image) => image.data.length);

  const [refusedImages, ...imageTrials] = quirks.imageTrials ?? suspects(shown, ref).map(refusing);
  return refusedImages && { refusedImages, imageTrials };
}

/** The sets of images to leave out in turn: each group of those that the model has never taken, all those, and all. */
function suspects(shown: readonly Image[], ref: string): (readonly Image[])[] {
  const untried = shown.filter(({ takenBy }) => !takenBy.has(ref));
  const groups = [...Map.groupBy(untried, (_, index) => index % MAX_GROUPS).values()];
  return [...groups, ...(groups.length > 1 ? [untried] : []), shown];
}
