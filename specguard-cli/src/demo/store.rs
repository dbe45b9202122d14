//! The pet store's operations.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Map, Value, json};

use super::{Changes, Demo};

const STATUSES: [&str; 3] = ["available", "pending", "sold"];

type Pet = Map<String, Value>;
type Shared = State<Arc<Mutex<Store>>>;

#[derive(Debug)]
struct Store {
    changes: Changes,
    pets: BTreeMap<u64, Pet>,
    last_id: u64,
}

struct Refusal(StatusCode, &'static str);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(json!({ "message": self.1 }))).into_response()
    }
}

/// The routes of one store, with its first pets.
pub fn router(changes: Changes) -> Router {
    let mut store = Store {
        changes,
        pets: BTreeMap::new(),
        last_id: 0,
    };
    store.add(&json!({ "name": "Rex", "tag": "dog" }));
    Router::new()
        .route("/pets", get(list).post(create))
        .route("/pets/{id}", get(read).delete(delete))
        .route("/openapi.yaml", get(Demo::DESCRIPTION))
        .with_state(Arc::new(Mutex::new(store)))
}

impl Store {
    fn add(&mut self, sent: &Value) -> u64 {
        self.last_id += 1;
        let field = |name: &str, default: &str| {
            (
                name.to_owned(),
                sent.get(name).cloned().unwrap_or(default.into()),
            )
        };
        let pet = Pet::from_iter([
            ("id".to_owned(), self.last_id.into()),
            (
                "created_at".to_owned(),
                format!("{:.0}", jiff::Timestamp::now()).into(),
            ),
            field("name", "Nameless"),
            field("tag", "untagged"),
            field("status", STATUSES[0]),
        ]);
        self.pets.insert(self.last_id, pet);
        self.last_id
    }

    fn show(&self, pet: &Pet) -> Pet {
        let mut shown = pet.clone();
        for (old, new) in &self.changes.rename {
            if let Some(value) = shown.remove(old) {
                shown.insert(new.clone(), value);
            }
        }
        shown.extend(
            self.changes
                .add
                .iter()
                .map(|field| (field.clone(), "new".into())),
        );
        shown
    }

    fn find(&self, id: &str) -> Result<u64, Refusal> {
        require(id.parse::<i128>().is_ok(), "petId must be an integer")?;
        let known = id.parse().ok().filter(|id| self.pets.contains_key(id));
        known.ok_or(Refusal(StatusCode::NOT_FOUND, "there is no such pet"))
    }
}

async fn list(
    store: Shared,
    Query(query): Query<BTreeMap<String, String>>,
) -> Result<Json<Vec<Pet>>, Refusal> {
    let status = query.get("status").map_or("", String::as_str);
    require(
        STATUSES.contains(&status),
        "status must be available, pending or sold",
    )?;
    let limit = query
        .get("limit")
        .map_or(20, |limit| limit.parse().unwrap_or(0));
    require(
        (1..=100).contains(&limit),
        "limit must be an integer from 1 to 100",
    )?;
    let store = lock(&store);
    let pets = store
        .pets
        .values()
        .rev()
        .filter(|pet| pet["status"] == status);
    Ok(Json(pets.take(limit).map(|pet| store.show(pet)).collect()))
}

async fn create(
    store: Shared,
    headers: HeaderMap,
    body: Bytes,
) -> Result<impl IntoResponse, Refusal> {
    authorize(&headers)?;
    let sent = serde_json::from_slice(&body).unwrap_or(Value::Null);
    let mut store = lock(&store);
    if !store.changes.lax {
        validate(&sent)?;
    }
    let id = store.add(&sent);
    Ok((
        StatusCode::CREATED,
        [(header::LOCATION, format!("/pets/{id}"))],
        Json(store.show(&store.pets[&id])),
    ))
}

async fn read(
    store: Shared,
    headers: HeaderMap,
    Path(id): Path<String>,
) -> Result<Json<Pet>, Refusal> {
    authorize(&headers)?;
    let store = lock(&store);
    Ok(Json(store.show(&store.pets[&store.find(&id)?])))
}

async fn delete(
    store: Shared,
    headers: HeaderMap,
    Path(id): Path<String>,
) -> Result<StatusCode, Refusal> {
    authorize(&headers)?;
    let mut store = lock(&store);
    let id = store.find(&id)?;
    store.pets.remove(&id);
    Ok(StatusCode::NO_CONTENT)
}

fn validate(pet: &Value) -> Result<(), Refusal> {
    require(pet.is_object(), "the body must be a JSON object")?;
    let name_length = pet["name"].as_str().map_or(0, |name| name.chars().count());
    require(
        (1..=40).contains(&name_length),
        "name must be a string of 1 to 40 characters",
    )?;
    require(
        pet.get("tag").is_none_or(Value::is_string),
        "tag must be a string",
    )?;
    let is_status = |status: &Value| STATUSES.iter().any(|known| status == known);
    require(
        pet.get("status").is_none_or(is_status),
        "status must be available, pending or sold",
    )
}

fn authorize(headers: &HeaderMap) -> Result<(), Refusal> {
    let token = headers
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    match token {
        Some(token) if !token.contains("wrong") && !token.contains("invalid") => Ok(()),
        _ => Err(Refusal(
            StatusCode::UNAUTHORIZED,
            "a valid bearer token is needed",
        )),
    }
}

fn require(holds: bool, rule: &'static str) -> Result<(), Refusal> {
    holds
        .then_some(())
        .ok_or(Refusal(StatusCode::UNPROCESSABLE_ENTITY, rule))
}

fn lock(store: &Shared) -> MutexGuard<'_, Store> {
    store.lock().unwrap_or_else(PoisonError::into_inner)
}
