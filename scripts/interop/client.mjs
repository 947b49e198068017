// Drives the server with the official TypeScript client. run.py passes one JSON argument.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const job = JSON.parse(process.argv[2]);
const isModern = job.era >= "2026";
const client = new Client(
  { name: "interop", version: "1" },
  { capabilities: { elicitation: {} }, versionNegotiation: { mode: isModern ? { pin: job.era } : "legacy" } },
);

let questions = 0;
client.setRequestHandler("elicitation/create", async ({ params }) => {
  questions += 1;
  const choice = params.requestedSchema.properties.choice;
  return { action: "accept", content: choice ? { choice: choice.enum[0] } : { confirm: true } };
});

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  assert.ok(!result.isError, result.content[0].text);
  return result.content[0].text;
}

async function mainJob() {
  const found = await call("search_text", { searchPattern: job.symbol, caseSensitive: true });
  const [path, line] = found.split(":");
  const around = await call("read", { path, startLine: Math.max(line - 3, 1), endLine: Number(line) + 3 });
  assert.ok(around.includes(job.symbol));
  await call("edit", { path, edits: [{ oldText: job.symbol, newText: job.replacement }] });
}

async function confirmationGrantAndSubscription() {
  const overwrite = (content) => call("create", { files: [{ path: job.draft, content }] });
  await overwrite("confirmed");
  assert.equal(await readFile(job.draft, "utf8"), "confirmed");
  assert.equal(await call("read", { path: job.outside }), "outside");
  assert.equal(questions, 2);

  const { uri } = (await client.callTool({ name: "read", arguments: { path: job.draft } })).content[1];
  await (isModern ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));
  for (const content of ["once", "and again"]) {
    const heard = new Promise((hear) => client.setNotificationHandler("notifications/resources/updated", hear));
    await overwrite(content);
    assert.equal((await heard).params.uri, uri);
  }
}

await client.connect(
  job.url
    ? new StreamableHTTPClientTransport(new URL(job.url))
    : new StdioClientTransport({ command: job.command[0], args: job.command.slice(1), env: process.env }),
);
try {
  assert.equal(client.getNegotiatedProtocolVersion(), job.era);
  await mainJob();
  if (isModern || !job.url) await confirmationGrantAndSubscription();
} finally {
  await client.close();
}
