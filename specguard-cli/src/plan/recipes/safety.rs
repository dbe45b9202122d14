//! Which operations could harm what the suite did not create.

use super::Recipe;
use crate::plan::planner::Planner;
use crate::plan::resources::{Entry, adds_to_collection};
use crate::plan::words::{has_word, is_one_of, last_word};

/// First segments that stand for whoever is signed in.
const CALLER: &str = "user me self my account profile current_user";

/// What a server has one of, and what changes it for everybody.
const SERVER_WIDE: &str = "setting settings config configuration preference preferences option options policy \
    maintenance cron backup restore import sync password token secret credential credentials";

/// Actions that no method makes harmless.
const DRASTIC: &str = "logout signout logoff shutdown restart reboot reset purge flush wipe truncate destroy revoke rotate";

/// Actions that work something out and store nothing.
const COMPUTING: &str = "search query list find filter lookup validate verify check preview render markdown markup \
    convert calculate paginate estimate parse format count get echo ping";

/// Whether `entry` is a POST only because its input is too big for a URL.
pub fn only_computes(entry: &Entry) -> bool {
    let by_path = entry
        .route
        .last_literal()
        .is_some_and(|word| is_one_of(last_word(word), COMPUTING) || word.starts_with("count_"));
    let by_name = has_word(&entry.verbs, "search render validate preview calculate");
    let writes = entry.documents("201")
        || entry.says_create()
        || has_word(&entry.verbs, "delete remove update set save send");
    entry.is("POST") && (by_path || by_name) && !writes
}

/// Whether `entry` is a POST that makes a new record. Under a record of the suite's own, that
/// only matters where another path then names it.
pub fn creates(planner: &Planner, entry: &Entry, is_anchored: bool) -> bool {
    let has_lifetime = planner.catalogue.lifetime(entry.id).is_some();
    let says_so = entry.documents("201") || entry.says_create();
    adds_to_collection(entry)
        && !only_computes(entry)
        && (has_lifetime || (says_so && !is_anchored))
}

/// Why the operation needs an opt-in, if it does.
pub fn danger(planner: &Planner, entry: &Entry, recipe: &Recipe) -> Option<String> {
    let last = entry.route.last_literal().unwrap_or_default();
    let is_removable = planner
        .lifetime(entry.id)
        .is_some_and(|lifetime| lifetime.delete.is_some());
    let literals = || entry.route.literals(entry.route.len());
    let is_callers = entry.route.holes().next().is_none()
        && literals().any(|word| is_one_of(word, CALLER))
        && !is_one_of(last, "user account");
    let is_server_wide = literals().any(|word| has_word(word, SERVER_WIDE));
    let reason = match () {
        () if !recipe.anchors.is_empty() && !recipe.starts_with_a_guess => return None,
        () if is_one_of(&last.replace('_', ""), DRASTIC) => {
            "it acts on the whole server or on the caller's session"
        }
        () if entry.is_read() || only_computes(entry) || (recipe.creates && is_removable) => {
            return None;
        }
        () if is_callers => "it changes the caller's own account",
        () if is_server_wide => "it changes the server for everybody",
        () if recipe.creates => return None,
        // With a record to name, the obstacle says what is missing, and the runtime checks what it is given.
        () if recipe.anchors.is_empty() && recipe.obstacle.is_some() => return None,
        () if entry.is("DELETE") => "it deletes what the suite did not create",
        () if entry.is("POST") => "it acts on what the suite did not create",
        () => "it changes what the suite did not create",
    };
    Some(reason.to_owned())
}
