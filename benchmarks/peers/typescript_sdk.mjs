// The official TypeScript SDK's low-level server, with one constant tool.
// Usage: node typescript_sdk.mjs PORT RESULT_JSON
import { createServer } from "node:http";
import { NodeStreamableHTTPServerTransport, toNodeHandler } from "@modelcontextprotocol/node";
import { Server, createMcpHandler } from "@modelcontextprotocol/server";

const result = JSON.parse(process.argv[3]);

function build() {
  const server = new Server({ name: "peer", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler("tools/list", () => ({
    tools: [{ name: "constant", inputSchema: { type: "object" } }],
  }));
  server.setRequestHandler("tools/call", () => result);
  return server;
}

// One session outlives all requests, which spares the handshake era a new server for each.
const session = new NodeStreamableHTTPServerTransport({
  sessionIdGenerator: () => "session",
  enableJsonResponse: true,
});
await build().connect(session);
// A handler that sends no notification is answered in JSON.
const stateless = toNodeHandler(createMcpHandler(build));

createServer((request, response) => {
  // A body that is parsed already spares the SDK a web stream.
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const body = JSON.parse(Buffer.concat(chunks));
    if (request.headers["mcp-method"]) stateless(request, response, body);
    else session.handleRequest(request, response, body);
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
