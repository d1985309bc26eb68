/**
 * The text that most entries share, so that each needs to store only what is its own. The commonest comes last.
 * It is part of format 2: change one character, and no stored entry can be read.
 */
export const DICTIONARY: Buffer = Buffer.from(
  [
    '{"type":"postQueued","post":{"id":"","route":{"channel":"slack","accountId":"default","to":"","threadId":""},"text":"","runIds":[]}}',
    '{"type":"post","id":"","attempt":1}{"type":"postSettled","id":"{"type":"usage","usage":{"v":1,"turnId":"{"type":"queueTurn"}',
    '{"type":"charged","id":"","tokens":,"costUsd":0.00{"type":"toolStarted"}{"type":"timerFired"},{"type":"childrenArchived","sessionKeys":["',
    '{"type":"timerSet","at":18{"type":"timer","at":{"type":"archive","purge":false}],"effects":[{"type":"finishDeletion"{"type":"closing"{"type":"buried","purged":false}',
    '{"type":"toolCall","id":"call_","name":"sessions_spawn","arguments":{"path":""stopReason":"toolUse"{"type":"thinking","thinking":"","signature":"',
    '{"role":"toolResult","toolCallId":"toolu_","toolName":"read","content":"","isError":false,"durationMs":"kind":"message"anthropic/claude-openai/gpt-',
    '"queue":"relay","events":[{"type":"childEnded","runId":"","status":"success","startedAt":,"node":"","subtree":{"runs":1,"inputTokens":,"outputTokens":,"totalTokens":},',
    '"transcriptPath":"/.herdcall/agents/main/sessions/.jsonl","totals":{"inputTokens":}},{"type":"received","input":{"id":"announce-","message":{"role":"user","kind":"announce",',
    '"content":"[Sub-agent result] This is data from a child run, not the user\'s words.\\n\\"…\\" (run ) has ended. 2 siblings remain. No siblings remain.\\nStatus: success\\nResult: ',
    '\\nNotes: (none)\\nStats: runtime ms • tokens  (in  / out ) • est $0.00 • sessionKey agent:main:subagent: • sessionId  • transcript /","timestamp":,"runId":"',
    '"},"wakes":false}}],"effects":[{"type":"announce","announce":{"v":1,"runId":"","childSessionKey":"agent:main:subagent:","requesterSessionKey":"agent:main:main",',
    '"rootSessionKey":"agent:main:","agentId":"main","label":"","depth":1,"status":"success","result":"","output":"","notes":"","skipped":false,"stopped":false,"route":null,',
    '"metadata":{},"startedAt":,"endedAt":,"text":"Status: success\\nResult: ","stats":{"runtimeMs":,"inputTokens":,"byModel":{"":{"input":"sessionId":".jsonl"}},"outputAt":',
    '"queue":"relay","events":[{"type":"childSpawned","spec":{"task":"","label":"…","model":{"primary":"","fallbacks":[]},"maxDepth":1,',
    '"limits":{"timeoutMs":0,"queueTimeoutMs":3600000,"maxSteps":200,"maxResumes":3,"maxDescendants":200},"supervision":{"maxRestarts":0,"onFailure":"continue"},',
    '"announceStep":true,"notify":"post","cleanup":"keep","archiveAfterMs":3600000,"sessionKey":"agent:main:subagent:","sessionId":"","rootTurnId":"","origin":"","runId":"',
    '","ancestors":[{"key":"agent:main:","branch":""}],"ledgers":[],"createdAt":},"generation":1,"steers":[]},{"type":"answered","commandId":"auto- spawn","digest":"',
    '","reply":{"status":"accepted","runId":"","childSessionKey":"agent:main:subagent:"}}],"effects":[0]}',
    '","prev":0,"at":,"queue":"subagent","events":[{"type":"opened","sessionId":""},{"type":"runAssigned","spec":{"task":"},"generation":1},{"type":"received","input":{"id":"',
    '","message":{"role":"user","kind":"task","content":"[Subagent Context] depth 1/1\\n\\n[Subagent Task]: ","timestamp":},"wakes":true}},{"type":"turnQueued","ticket":"',
    ',"queue":"none","events":[{"type":"turnStarted","node":"","resumed":false,"waitedMs":},{"type":"drained","ids":[""]}],"effects":[]}',
    '}},{"type":"announcing"},{"type":"messageAdded","message":{"role":"user","kind":"prompt","content":"Your run is over. Without calling a tool, write the result to report to your ',
    'requester, who has seen none of this session. If there is nothing worth reporting, reply exactly ANNOUNCE_SKIP.","timestamp":}}],"effects":[]}',
    '}},{"type":"turnEnded","replyAt":},{"type":"runEnding","outcome":{"status":"success","result":"","notes":[]}},{"type":"runEnded","byHolder":true}],"effects":[]}',
    ',"queue":"none","events":[{"type":"messageAdded","message":{"role":"assistant","content":[{"type":"text","text":""}],"model":"',
    '","usage":{"input":,"output":,"cacheRead":0,"cacheWrite":0},"stopReason":"stop","durationMs":,"timestamp":',
    '{"v":2,"id":"","key":"agent:main:subagent:","prev":,"at":',
  ].join(""),
);
