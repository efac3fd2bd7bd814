// Lists and calls a server with the TypeScript SDK, and prints what it saw as JSON.
// Usage: node client.js SDK REVISION (URL | COMMAND ARG...), where SDK is v1 or v2.
const [sdk, revision, target, ...args] = process.argv.slice(2);

const from = async (...paths) => Object.assign({}, ...(await Promise.all(paths.map((p) => import(`@modelcontextprotocol/${p}`)))));
const lib = sdk === "v1"
  ? await from("sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/types.js")
  : await from("client", "client/stdio");

const client = new lib.Client({ name: "interop", version: "1" }, {
  capabilities: { elicitation: { form: {} } },
  ...(revision >= "2026-07-28" && { versionNegotiation: { mode: { pin: revision } } }),
});
const actions = ["accept", "decline"];
client.setRequestHandler(sdk === "v1" ? lib.ElicitRequestSchema : "elicitation/create", () => ({ action: actions.shift() }));
await client.connect(target.startsWith("http:")
  ? new lib.StreamableHTTPClientTransport(new URL(target))
  : new lib.StdioClientTransport({ command: target, args }));

// The client checks a result against its output schema, but v1 remembers only the last page. So call page by page.
const seen = { names: [], results: {} };
const call = (name, values = {}) => client.callTool({ name, arguments: values });
let cursor;
do {
  const page = await client.listTools(cursor && { cursor });
  for (const { name } of page.tools) {
    seen.names.push(name);
    seen.results[name] = await call(name, name === "add" ? { a: "2" } : {});
  }
  cursor = page.nextCursor;
} while (cursor);
seen.results.declined = await call("erase");
seen.results.invalid = await call("add", { a: "two" });
await client.close();
console.log(JSON.stringify(seen));
