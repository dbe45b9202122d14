//! HTTP for code that is otherwise synchronous.

use specguard_runtime::http::root_cause;

/// Runs `work` to its end on a thread of its own, since the caller may be inside a runtime.
pub fn block_on<T: Send>(work: impl Future<Output = T> + Send) -> T {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        runtime
            .expect("the system has room for a runtime")
            .block_on(work)
    };
    let result = std::thread::scope(|scope| scope.spawn(run).join());
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Why a request failed, without its URL, which may hold a secret.
pub fn reason(error: reqwest::Error) -> String {
    match error.is_timeout() {
        true => "it timed out".to_owned(),
        false => root_cause(&error.without_url()),
    }
}

/// The body of `response`, or why it is no text of at most `limit` bytes.
pub async fn text(mut response: reqwest::Response, limit: usize) -> Result<String, String> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(reason)? {
        if body.len() + chunk.len() > limit {
            return Err(format!(
                "it is larger than the limit of {} MiB",
                limit >> 20
            ));
        }
        body.extend_from_slice(&chunk);
    }
    String::from_utf8(body).map_err(|_| "it is not UTF-8 text".to_owned())
}
