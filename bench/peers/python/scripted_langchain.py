"""The script, as a LangChain model."""

import json

import bench
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult


class Scripted(BaseChatModel):
    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self.bind(tools=len(tools))

    async def _agenerate(self, messages, stop=None, run_manager=None, *, tools=0, **_):
        if bench.W.read:
            bench.read(message.content for message in messages)
        text, call_id, args = await bench.script(len(messages), tools, messages[-1].content)
        calls = [] if text else [{"name": "add", "id": call_id, "args": json.loads(args)}]
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text, tool_calls=calls))])

    async def _astream(self, *_, **__):
        async for text in bench.trickle():
            yield ChatGenerationChunk(message=AIMessageChunk(text))

    def _generate(self, *_, **__):
        raise NotImplementedError
