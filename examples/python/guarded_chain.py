"""A LangChain chain that ships its answer only if the gates let it.

Usage: python guarded_chain.py URL QUESTION, where URL is an OpenAI-compatible server's `/v1`.
Needs langchain-openai.
"""

import os
import sys
from operator import itemgetter
from typing import Any

from langchain_core.documents import Document
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_openai import ChatOpenAI

import evigate

DOCUMENTS = [Document("Laptops can be borrowed for up to 14 days."), Document("The canteen closes at 3 p.m.")]
gate = evigate.Pipeline()


def retrieve(question: str) -> list[Document]:
    words = set(question.lower().split())
    return [max(DOCUMENTS, key=lambda document: len(words & set(document.page_content.lower().split())))]


def guard(run: dict[str, Any]) -> str:
    """`input`, `context` and `answer` are LangChain's own names, which Evigate reads as they are."""
    result = gate.check(run, view="end-user")
    return run["answer"] if evigate.may_ship(result) else "I could not find a reliable answer."


model = ChatOpenAI(base_url=sys.argv[1], api_key=os.environ.get("MODEL_TOKEN", "none"), temperature=0, max_tokens=40)
prompt = ChatPromptTemplate([("system", "Answer in one sentence, from this text alone: {text}"), ("user", "{input}")])
write = (
    RunnablePassthrough.assign(text=lambda run: " ".join(each.page_content for each in run["context"]))
    | prompt
    | model
    | StrOutputParser()
)
chain = RunnablePassthrough.assign(context=itemgetter("input") | RunnableLambda(retrieve)).assign(answer=write) | guard
print(chain.invoke({"input": sys.argv[2]}))
