// Builds the puppet's eye: a vision projector, in Gemma 3's form, that turns an image into one token. A red image
// becomes one cue of the script and a blue image another, so a reply shows which pixels reached the model.
import { field, Matrix, writeGguf } from "./gguf.ts";

const IMAGE_SIDE = 4;
/** The first two dimensions hold the image's red and its blue. */
const WIDTH = 8;

/** The arguments are the puppet's embeddings of the two cues. */
export function buildProjector(file: string, red: Float32Array, blue: Float32Array): void {
  const pixel = new Matrix(WIDTH, 3, [1, 1, 3, WIDTH]);
  pixel.set(0, 0, 1);
  pixel.set(1, 2, 1);

  // Undoes the norm's scaling, for an image of one pure colour.
  const norm = new Matrix(1, WIDTH);
  norm.values.fill(Math.sqrt(1 / WIDTH));
  const projection = new Matrix(WIDTH, red.length);
  projection.values.set(red);
  projection.values.set(blue, red.length);

  // llama.cpp wants a layer. With all its weights zero, it changes nothing.
  const layer = ["attn_q", "attn_k", "attn_v", "attn_out", "ffn_up", "ffn_down"].map((name) => [
    `v.blk.0.${name}.weight`,
    new Matrix(WIDTH, WIDTH),
  ]);
  const fields = {
    "general.architecture": field.text("clip"),
    "clip.has_vision_encoder": field.flag(true),
    "clip.projector_type": field.text("gemma3"),
    "clip.vision.image_size": field.count(IMAGE_SIDE),
    "clip.vision.patch_size": field.count(1),
    "clip.vision.image_mean": field.floats([0, 0, 0]),
    "clip.vision.image_std": field.floats([1, 1, 1]),
    "clip.vision.block_count": field.count(1),
    "clip.vision.embedding_length": field.count(WIDTH),
    "clip.vision.feed_forward_length": field.count(WIDTH),
    "clip.vision.projection_dim": field.count(red.length),
    "clip.vision.attention.head_count": field.count(1),
    "clip.vision.attention.layer_norm_epsilon": field.float(1e-6),
  };
  writeGguf(file, fields, {
    "v.patch_embd.weight": pixel,
    "v.position_embd.weight": new Matrix(IMAGE_SIDE ** 2, WIDTH),
    ...Object.fromEntries(layer),
    "mm.soft_emb_norm.weight": norm,
    "mm.input_projection.weight": projection,
  });
}
