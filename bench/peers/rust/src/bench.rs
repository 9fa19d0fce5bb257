//! The model's script, the tools' bodies, the checks and the timing loop. See ../../README.md.

use serde::Deserialize;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

pub const SYSTEM: &str = "You are a calculator.";
pub const PROMPT: &str = "Count.";
pub const DESCRIPTION: &str = "Add two integers.";
pub const MAX_STEPS: usize = 1000;

/// The workload, given by bench/run.py as JSON in the first argument.
#[derive(Deserialize)]
pub struct Workload {
    pub mode: String,
    pub url: String,
    pub case: String,
    data: String,
    pub schemas: Vec<String>,
    pub tools: usize,
    steps: usize,
    pub history: usize,
    pub width: usize,
    items: usize,
    pub sleep: u64,
    pub fanout: usize,
    pub deltas: usize,
    seconds: f64,
    pad: bool,
    pub read: bool,
}

pub static W: LazyLock<Workload> = LazyLock::new(|| serde_json::from_str(&std::env::args().nth(1).unwrap()).unwrap());
pub static KIB: LazyLock<String> =
    LazyLock::new(|| "the quick brown fox jumps over the lazy dog ".repeat(24)[..1024].into());
pub static DATA: LazyLock<Vec<u8>> = LazyLock::new(|| std::fs::read(&W.data).unwrap());
static TEXT: LazyLock<&str> = LazyLock::new(|| str::from_utf8(&DATA).unwrap());
static WANT: LazyLock<String> =
    LazyLock::new(|| if W.deltas > 0 { "word ".repeat(W.deltas) } else { format!("done {}", W.steps) });
static RUNS: AtomicUsize = AtomicUsize::new(0);
static TOOL_CALLS: AtomicUsize = AtomicUsize::new(0);
static DELTAS: AtomicUsize = AtomicUsize::new(0);

/// A tool's arguments, and what the tool makes of them.
pub trait Arguments: for<'a> Deserialize<'a> + Send + Sync + 'static {
    fn answer(self) -> String;
}

#[derive(Deserialize)]
pub struct Sum {
    a: i64,
    b: i64,
}

impl Arguments for Sum {
    fn answer(self) -> String {
        TOOL_CALLS.fetch_add(1, Relaxed);
        if W.case == "result" {
            return TEXT.to_string();
        }
        let sum = (self.a + self.b).to_string();
        if W.pad { format!("{sum} {}", &KIB[sum.len() + 1..]) } else { sum }
    }
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "decoding the fields is the work that is timed")]
struct Item {
    sku: String,
    quantity: u32,
    price: f64,
    tags: Vec<String>,
    note: Option<String>,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "decoding the fields is the work that is timed")]
struct Order {
    postcode: String,
    country: String,
    due: String,
    items: Vec<Item>,
}

#[derive(Deserialize)]
pub struct Place {
    order: Order,
}

impl Arguments for Place {
    fn answer(self) -> String {
        TOOL_CALLS.fetch_add(1, Relaxed);
        assert_eq!(self.order.items.len(), W.items);
        "1".into()
    }
}

pub enum Turn {
    Text(String),
    Call(String, serde_json::Value),
}

/// The model. Takes the number of messages (system prompt included), the number of tools and the last message's text.
pub fn script(messages: usize, tools: usize, last: &str) -> Turn {
    let k = match (W.case.as_str(), last) {
        ("", PROMPT) => 0,
        ("", _) => last.split(' ').next().unwrap().parse().unwrap(),
        _ => (messages - 2 - W.history) / 2,
    };
    assert_eq!((messages, tools), (2 + W.history + 2 * k, W.tools));
    assert!(k == 0 || !W.pad || last.len() == 1024);
    assert!(k == 0 || W.case != "result" || last.len() == TEXT.len());
    if k == W.steps {
        return Turn::Text(format!("done {k}"));
    }
    let arguments = if W.case == "argument" { *TEXT } else { &format!(r#"{{"a":{k},"b":1}}"#) };
    Turn::Call(format!("call_{k}"), serde_json::from_str(arguments).unwrap())
}

/// Counts one streamed piece of text.
pub fn delta(text: &str) {
    DELTAS.fetch_add(usize::from(!text.is_empty()), Relaxed);
}

/// Checks and counts one run.
pub fn finish(output: &str) {
    assert_eq!(output, *WANT);
    RUNS.fetch_add(1, Relaxed);
}

fn cpu_micros() -> f64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is a valid timespec for the call to fill.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut now) };
    now.tv_sec as f64 * 1e6 + now.tv_nsec as f64 / 1e3
}

/// Awaits `f` at least once and for at least `seconds`; gives wall and CPU µs per call.
pub async fn batch(f: &impl AsyncFn(), seconds: f64) -> [f64; 2] {
    let (mut n, cpu, start) = (0.0, cpu_micros(), Instant::now());
    while n == 0.0 || start.elapsed().as_secs_f64() < seconds {
        f().await;
        n += 1.0;
    }
    [start.elapsed().as_secs_f64() * 1e6 / n, (cpu_micros() - cpu) / n]
}

/// Warms up, and gives the lowest mean of five batches.
pub async fn best(f: &impl AsyncFn()) -> [f64; 2] {
    batch(f, 2.0 * W.seconds).await;
    let mut low = [f64::INFINITY; 2];
    for _ in 0..5 {
        let [wall, cpu] = batch(f, W.seconds).await;
        low = [low[0].min(wall), low[1].min(cpu)];
    }
    low
}

/// Checks the totals, and prints wall_us, cpu_us, rss_kb.
pub fn report([wall, cpu]: [f64; 2]) {
    let runs = RUNS.load(Relaxed);
    assert_eq!((TOOL_CALLS.load(Relaxed), DELTAS.load(Relaxed)), (runs * W.steps, runs * W.deltas));
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    println!("{wall} {cpu} {}", status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap());
}
