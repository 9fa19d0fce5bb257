//! Rig's Agent. The model is a local transport, as in Rig's own examples. No tracing subscriber is installed.

mod bench;

use bench::{Arguments, KIB, PROMPT, Turn, W};
use futures::{StreamExt, stream};
use rig::agent::MultiTurnStreamItem;
use rig::completion::{CompletionRequest, CompletionResponse, Usage};
use rig::driver::{Exchange, Model, Opened, Opening, Transport};
use rig::message::{AssistantContent, ImageMediaType, Message, Origin, ToolCall, ToolFunction, ToolName, UserContent};
use rig::providers::openai::OpenAIConfig;
use rig::streaming::{Item, StreamEvent};
use rig::test_utils::{MockFrame, MockScript};
use rig::tool::{DynamicTool, Tool, ToolContext};
use rig::{Agent, AgentBuilder};
use serde_json::{Value, json};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{convert::Infallible, marker::PhantomData, time::Duration};
use tokio::runtime::Builder;

const PAIR_RUNS: usize = 2000;

static AGENT: LazyLock<Agent> = LazyLock::new(build);
static HISTORY: LazyLock<Vec<Message>> = LazyLock::new(|| {
    let text = &KIB[..W.width];
    (0..W.history / 2).flat_map(|_| [Message::user(text), Message::assistant(text)]).collect()
});

fn text_of(message: &Message) -> &str {
    match message {
        Message::System { content } => content,
        Message::User { content } => match &content[0] {
            UserContent::Text(text) => &text.text,
            UserContent::ToolResult(result) => result.content[0].as_text().unwrap(),
            _ => "",
        },
        Message::Assistant(turn) => match &turn.content[0] {
            AssistantContent::Text(text) => &text.text,
            _ => "",
        },
    }
}

#[derive(Clone)]
struct Scripted;

impl Transport<MockScript> for Scripted {
    fn send(&self, request: CompletionRequest, _: Exchange) -> Opening<MockFrame> {
        let messages = &request.chat_history;
        assert!(!W.read || messages.iter().map(|m| text_of(m).len()).sum::<usize>() > W.history * W.width);
        let answer = match bench::script(messages.len(), request.tools.len(), text_of(messages.last().unwrap())) {
            Turn::Text(text) => AssistantContent::text(text),
            Turn::Call(id, arguments) => {
                let function = ToolFunction::new(ToolName::new("add").unwrap(), arguments);
                AssistantContent::ToolCall(ToolCall::from_wire(id, function))
            }
        };
        // From the model that the wire names, so that Rig replays the turn as it is and does not convert it.
        let origin = Origin::new("mock.script", "scripted", "mock-model");
        let response = CompletionResponse::new(vec![answer], Usage::new(), origin, Value::Null);
        Opening::ready(Opened::new(stream::once(async {
            if W.sleep > 0 {
                tokio::time::sleep(Duration::from_millis(W.sleep)).await;
            }
            Ok(MockFrame::Response(Box::new(response)))
        })))
    }
}

/// The tool that the model calls.
struct Called<A>(Value, PhantomData<A>);

impl<A: Arguments> Tool for Called<A> {
    const NAME: &'static str = "add";
    type Args = A;
    type Output = String;
    type Error = Infallible;

    fn description(&self) -> String {
        bench::DESCRIPTION.into()
    }

    fn parameters(&self) -> Value {
        self.0.clone()
    }

    async fn call(&self, _: &mut ToolContext, arguments: A) -> Result<String, Infallible> {
        Ok(arguments.answer())
    }
}

/// The parameters of tool `i`. With an ordinary input, no earlier agent had them.
fn schema(i: usize) -> Value {
    static TENANTS: AtomicUsize = AtomicUsize::new(0);
    let Some(text) = W.schemas.get(i) else {
        let integer = json!({"type": "integer"});
        return json!({"type": "object", "properties": {"a": integer, "b": integer}, "required": ["a", "b"]});
    };
    let text = format!(r#"{{"description":"tenant {}",{}"#, TENANTS.fetch_add(1, Relaxed), &text[1..]);
    serde_json::from_str(&text).unwrap()
}

fn build() -> Agent {
    let builder = match W.url.as_str() {
        "" => AgentBuilder::new(Model::new(MockScript::new("scripted"), Scripted)),
        url => AgentBuilder::new(OpenAIConfig::new("none").with_base_url(url).client().chat("stub")),
    };
    let builder = builder.preamble(bench::SYSTEM).default_max_turns(bench::MAX_STEPS);
    let builder = match W.case.as_str() {
        "image" => return builder.build(),
        "argument" => builder.tool(Called::<bench::Place>(schema(0), PhantomData)),
        _ => builder.tool(Called::<bench::Sum>(schema(0), PhantomData)),
    };
    let uncalled = (1..W.tools).map(|i| {
        let name = ToolName::new(format!("tool{i}")).unwrap();
        DynamicTool::new(name, bench::DESCRIPTION, schema(i), |_| unreachable!())
    });
    builder.dynamic_tools(uncalled.collect()).build()
}

async fn streamed() -> String {
    let mut items = AGENT.prompt(PROMPT).stream();
    while let Some(item) = items.next().await {
        match item.unwrap() {
            MultiTurnStreamItem::StreamAssistantItem(Item::Event(StreamEvent::Text { text, .. })) => {
                bench::delta(&text)
            }
            MultiTurnStreamItem::FinalResponse(response) => return response.output(),
            _ => {}
        }
    }
    panic!("the stream has no final response")
}

async fn one() {
    let response = match W.case.as_str() {
        _ if W.deltas > 0 => return bench::finish(&streamed().await),
        "schemas" => build().prompt(PROMPT).await,
        "image" => {
            let image = UserContent::image_raw(bench::DATA.clone(), Some(ImageMediaType::PNG), None);
            AGENT.prompt(Message::User { content: vec![UserContent::text(PROMPT), image] }).await
        }
        _ if W.history > 0 => AGENT.prompt(PROMPT).history(HISTORY.iter().cloned()).await,
        _ => AGENT.prompt(PROMPT).await,
    };
    bench::finish(&response.unwrap().output());
}

/// Makes `runs` runs in turn in each of `tasks` tasks at once.
async fn together(tasks: usize, runs: usize) {
    let spawn = |_| {
        tokio::spawn(async move {
            for _ in 0..runs {
                one().await;
            }
        })
    };
    for task in (0..tasks).map(spawn).collect::<Vec<_>>() {
        task.await.unwrap();
    }
}

fn main() {
    if W.mode == "version" {
        let pin = include_str!("../Cargo.toml").split_once(r#"rig = { version = "="#).unwrap().1;
        return println!("{}", pin.split('"').next().unwrap());
    }
    // One thread spares Rig the hand-offs between workers, where the workload needs no more.
    let mut runtime = if W.mode == "threads" { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    bench::report(runtime.enable_all().build().unwrap().block_on(async {
        let first = bench::batch(&one, 0.0).await;
        match W.mode.as_str() {
            "fanout" => bench::batch(&async || together(W.fanout, 1).await, 0.0).await,
            "threads" => bench::best(&async || together(2, PAIR_RUNS).await).await.map(|t| t / (2 * PAIR_RUNS) as f64),
            "loop" => bench::best(&one).await,
            _ => first,
        }
    }));
}
