// A mock model that follows scripts, and implements the API that each engine calls.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

interface Call {
  name: string;
  input: object;
  namespace?: string;
}

/** The model's next response. An engine's driver converts a step that has an `action` to a tool call. */
export interface Step {
  action?: string;
  text?: string;
  call?: Call;
  /** The steps of one message with several tool calls. Only Claude Code's and Copilot CLI's APIs implement it. */
  parallelSteps?: Step[];
  httpStatus?: number;
  isTruncated?: boolean;
  delayMs?: number;
  [parameter: string]: unknown;
}

/** Each `yield` is one response, and evaluates to the new messages of the next request, as JSON. */
export type Script = () => Generator<Step, void, string>;

const formatServerSentEvents = (events) =>
  events.map(([name, data]) => `${name ? `event: ${name}\n` : ""}data: ${JSON.stringify(data)}\n\n`).join("");
const formatTypedEvents = (events) => formatServerSentEvents(events.map((event) => [event.type, event]));
const getContentText = (content) =>
  typeof content === "string"
    ? content
    : (content ?? []).map((part) => part.text ?? part.encrypted_content ?? "").join("\n");

export const APIS = {
  messages: {
    getTurns: ({ messages }) => messages,
    getPrompt: (turn) => (turn.role === "user" ? getContentText(turn.content) : ""),
    formatResponse({ text, calls, isTruncated }, id, { model }) {
      const buildBlockEvents = (index, block, delta) => [
        { type: "content_block_start", index, content_block: block },
        { type: "content_block_delta", index, delta },
        { type: "content_block_stop", index },
      ];
      const textEvents = text ? buildBlockEvents(0, { type: "text", text: "" }, { type: "text_delta", text }) : [];
      const callEvents = calls.flatMap(({ name, input }, index) =>
        buildBlockEvents(
          index,
          { type: "tool_use", id: `toolu_${id}_${index}`, name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ),
      );
      return formatTypedEvents([
        {
          type: "message_start",
          message: {
            id: `msg_${id}`,
            type: "message",
            role: "assistant",
            model,
            content: [],
            usage: { input_tokens: 900, output_tokens: 1 },
          },
        },
        ...(calls.length > 0 ? callEvents : textEvents),
        {
          type: "message_delta",
          delta: { stop_reason: isTruncated ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn" },
          usage: { output_tokens: 60 },
        },
        { type: "message_stop" },
      ]);
    },
  },
  chat: {
    getTurns: ({ messages }) => messages,
    getPrompt: (turn) => (turn.role === "user" ? getContentText(turn.content) : ""),
    formatResponse({ text, call, calls, isTruncated }, id, { model }) {
      const toolCalls = calls.map(({ name, input }, index) => ({
        index,
        id: `call_${id}_${index}`,
        type: "function",
        function: { name, arguments: JSON.stringify(input) },
      }));
      const buildChunk = (choice, extraFields = {}) => [
        undefined,
        { id: `r_${id}`, object: "chat.completion.chunk", model, choices: [{ index: 0, ...choice }], ...extraFields },
      ];
      const usage = { prompt_tokens: 900, completion_tokens: 60, total_tokens: 960 };
      return `${formatServerSentEvents([
        buildChunk({ delta: { role: "assistant", content: text ?? "", tool_calls: call && toolCalls } }),
        buildChunk({ delta: {}, finish_reason: isTruncated ? "length" : call ? "tool_calls" : "stop" }, { usage }),
      ])}data: [DONE]\n\n`;
    },
  },
  responses: {
    getTurns: ({ input }) => input,
    getPrompt: (turn) => (turn.role === "user" || turn.type === "agent_message" ? getContentText(turn.content) : ""),
    formatResponse({ text, call, isTruncated }, id) {
      const item = call
        ? {
            type: "function_call",
            call_id: `call_${id}`,
            name: call.name,
            namespace: call.namespace,
            arguments: JSON.stringify(call.input),
          }
        : { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] };
      const response = { id: `r_${id}`, usage: { input_tokens: 900, output_tokens: 60, total_tokens: 960 } };
      return formatTypedEvents([
        { type: "response.created", response: { id: response.id } },
        ...(call || text ? [{ type: "response.output_item.done", item }] : []),
        isTruncated
          ? {
              type: "response.incomplete",
              response: { ...response, incomplete_details: { reason: "max_output_tokens" } },
            }
          : { type: "response.completed", response },
      ]);
    },
  },
  gemini: {
    getTurns: ({ contents }) => contents,
    getPrompt: (turn) => (turn.role === "user" ? getContentText(turn.parts) : ""),
    formatResponse({ text, call }, id) {
      const parts = [call ? { functionCall: { id: `call_${id}`, name: call.name, args: call.input } } : { text }];
      const usageMetadata = { promptTokenCount: 900, candidatesTokenCount: 60, totalTokenCount: 960 };
      return formatServerSentEvents([
        [undefined, { candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }], usageMetadata }],
      ]);
    },
  },
};

/** A prompt that contains `[[name]]` selects that script. After the script ends, its last step repeats unless it is a call. */
export async function serveModel(
  api,
  scripts: Record<string, Script>,
  translateStep: (step: Step, name: string, request: string) => Step,
) {
  const agentsByScript = new Map();
  const orchestratorInputs: string[] = [];
  const firstRequests: Record<string, string> = {};
  let requestCount = 0;

  function getNextStep(body, requestText): Step {
    const turns = api.getTurns(body) ?? [];
    const name = [
      ...turns
        .map(api.getPrompt)
        .join()
        .matchAll(/\[\[([\w-]+)\]\]/g),
    ]
      .map(([, scriptName]) => scriptName)
      .findLast((scriptName) => scriptName in scripts);
    // Engines also send requests without tools, such as for a title.
    if (!name || !/"tools":\[\{/.test(requestText)) return { text: "ok", calls: [] };
    if (!agentsByScript.has(name)) agentsByScript.set(name, { steps: scripts[name](), lastStep: { text: "Done." } });
    const agent = agentsByScript.get(name);
    firstRequests[name] ??= requestText;
    const lastModelTurnIndex = turns.findLastIndex(
      (turn) => /^(assistant|model)$/.test(turn.role) || turn.type === "function_call",
    );
    const newMessages = JSON.stringify(turns.slice(lastModelTurnIndex + 1));
    if (name === "runOrchestrator") orchestratorInputs.push(newMessages);
    const { value = agent.lastStep } = agent.steps.next(newMessages);
    agent.lastStep = value.action || value.parallelSteps ? { text: "Done." } : value;
    const steps = (value.parallelSteps ?? [value]).map((step) => translateStep(step, name, requestText));
    return { delayMs: value.delayMs, ...steps[0], calls: steps.flatMap(({ call }) => call ?? []) };
  }

  const server = createServer(async (request, response) => {
    const requestText = Buffer.concat(await request.toArray()).toString();
    if (request.method !== "POST" || /count_?tokens/i.test(request.url)) return response.writeHead(404).end("{}");
    const body = JSON.parse(requestText);
    const step = getNextStep(body, requestText);
    await sleep(step.delayMs ?? 0);
    const error = { type: "error", error: { type: "api_error", code: step.httpStatus, message: "mock failure" } };
    if (step.httpStatus)
      response.writeHead(step.httpStatus, { "content-type": "application/json" }).end(JSON.stringify(error));
    else
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .end(api.formatResponse(step, ++requestCount, body));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    orchestratorInputs,
    firstRequests,
    close: () => server.close().closeAllConnections(),
  };
}
