// Calls tools with the official TypeScript client: node mcp_client.mjs MODULES URL CALLS. Prints the results as JSON.
import { createRequire } from "node:module";

const [modules, url, calls] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");

const client = new Client({ name: "test", version: "1" });
await client.connect(new StreamableHTTPClientTransport(new URL(url)));
// From here on the client checks each result against its tool's output schema.
await client.listTools();
const results = [];
for (const [name, values] of JSON.parse(calls)) results.push(await client.callTool({ name, arguments: values }));
await client.close();
console.log(JSON.stringify(results));
