import type { Image } from "./image-cache.ts";
import type { Plan } from "./plan.ts";
import type { Quirks } from "./response/quirks.ts";
import { figureIn, type ServerError } from "./response/server-error.ts";

const MAX_REMEMBERED = 1000;

const NAMES_IMAGES = /image|vision|multi-?modal|mmproj/i;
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
  return NAMES_IMAGES.test(message) || (status === 413 && !/token/i.test(message));
}

/** Quirks with which the request has fewer images. Servers seldom say which one they refuse, so this may be a guess. */
export function withFewerImages(error: ServerError, { images: { shown }, quirks, ref }: Plan): Quirks | undefined {
  if (shown.length === 0) return undefined;
  const { message, status } = error;
  if (NO_VISION.test(message)) return { maxImages: 0 };
  const most = figureIn(message, MOST_IMAGES);
  if (most && most < shown.length) return { maxImages: most };
  if (shown.length > 1 && /too many images/i.test(message)) return { maxImages: Math.floor(shown.length / 2) };

  const largest = (measure: (image: Image) => number): Image[] => [
    shown.reduce((a, b) => (measure(b) >= measure(a) ? b : a)),
  ];
  let suspects: readonly Image[];
  if (TOO_WIDE.test(message)) suspects = largest((image) => image.longestSide);
  else if (status === 413 || TOO_LARGE.test(message)) suspects = largest((image) => image.data.length);
  else {
    // The older half of those that the model has never taken, or of all if it has taken each.
    const untried = shown.filter((image) => !image.takenBy.has(ref));
    const pool = untried.length > 0 ? untried : shown;
    suspects = pool.slice(Math.floor(pool.length / 2));
  }
  const refused = [...(quirks.refusedImages ?? []), ...suspects.map(({ fileId }) => fileId)];
  return { refusedImages: refused.slice(-MAX_REMEMBERED) };
}
