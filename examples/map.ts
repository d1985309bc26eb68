// Classifies texts in a batch, and gets each answer as typed data. Needs a running `herdcall start`.
import { connect } from "herdcall/client";
import { z } from "zod";

await using herd = await connect();
const reviews = ["Works a treat.", "Broke on day two.", "Does what it says."];
const outputSchema = z.object({ mood: z.enum(["happy", "unhappy"]) });
const tasks = reviews.map((review) => `Classify this review: ${review}`);
const batch = await herd.map(tasks, { outputSchema });
for await (const { index, data, notes } of batch.items()) console.log(reviews[index], data?.mood ?? notes);
