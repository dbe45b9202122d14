//! A small service that keeps notes in memory. `openapi.yaml` describes it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::routing::get;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

const LONGEST_TITLE: usize = 60;

#[derive(Deserialize)]
struct Draft {
    title: String,
    #[serde(default)]
    text: String,
}

#[derive(Clone, Serialize)]
struct Note {
    id: u64,
    title: String,
    text: String,
    words: usize,
}

#[derive(Default)]
struct Notes {
    last_id: u64,
    by_id: BTreeMap<u64, Note>,
}

type Shared = State<Arc<Mutex<Notes>>>;

/// The service, with no notes yet.
pub fn app() -> Router {
    Router::new()
        .route("/notes", get(list).post(create))
        .route("/notes/{id}", get(read).delete(delete))
        .with_state(Arc::default())
}

async fn list(notes: Shared) -> Json<Vec<Note>> {
    Json(notes.lock().unwrap().by_id.values().cloned().collect())
}

async fn create(
    notes: Shared,
    Json(Draft { title, text }): Json<Draft>,
) -> Result<(StatusCode, Json<Note>), StatusCode> {
    if !(1..=LONGEST_TITLE).contains(&title.chars().count()) {
        return Err(StatusCode::UNPROCESSABLE_ENTITY);
    }
    let mut notes = notes.lock().unwrap();
    notes.last_id += 1;
    let note = Note {
        id: notes.last_id,
        words: text.split_whitespace().count(),
        title,
        text,
    };
    notes.by_id.insert(note.id, note.clone());
    Ok((StatusCode::CREATED, Json(note)))
}

async fn read(notes: Shared, Path(id): Path<u64>) -> Result<Json<Note>, StatusCode> {
    let note = notes.lock().unwrap().by_id.get(&id).cloned();
    note.map(Json).ok_or(StatusCode::NOT_FOUND)
}

async fn delete(notes: Shared, Path(id): Path<u64>) -> StatusCode {
    match notes.lock().unwrap().by_id.remove(&id) {
        Some(_) => StatusCode::NO_CONTENT,
        None => StatusCode::NOT_FOUND,
    }
}
