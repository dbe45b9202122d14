use crate::setup;
use specguard_runtime::prelude::*;

#[endpoint(GET "/notes")]
mod list_notes {
    use super::*;

    fn valid() -> Request {
        request()
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(200);
    }

    #[lifecycle]
    fn succeeds_with_a_record_to_list() {
        shared(setup::note);
        valid().send().expect(200);
    }
}

#[endpoint(POST "/notes")]
mod create_note {
    use super::*;

    fn valid() -> Request {
        request().json("{}").set("/title", fresh("title{unique}"))
    }

    fn full() -> Request {
        valid().set("/text", "Some text")
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(201);
    }

    #[happy]
    fn accepts_all_fields() {
        full().send().expect(201);
    }

    #[lifecycle]
    fn reads_back_what_it_created() {
        let reply = full().send().expect(201);
        reply
            .read_back()
            .expect(200)
            .expect_at("/text", reply.sent("/text"))
            .expect_at("/title", reply.sent("/title"));
    }

    #[validation]
    fn rejects_malformed_json() {
        valid()
            .raw_body(r#"{"unfinished": "#)
            .send()
            .expect(CLIENT_ERROR);
    }

    #[validation]
    fn rejects_missing_body() {
        valid().remove("").send().expect(CLIENT_ERROR);
    }

    #[validation]
    fn rejects_body_of_wrong_type() {
        valid().set("", "not-an-object").send().expect(422);
    }

    #[validation]
    fn rejects_text_of_wrong_type() {
        valid().set("/text", 12345).send().expect(422);
    }

    #[validation]
    fn rejects_missing_title() {
        valid().remove("/title").send().expect(422);
    }

    #[validation]
    fn rejects_title_of_wrong_type() {
        valid().set("/title", 12345).send().expect(422);
    }

    #[boundary]
    fn rejects_title_too_short() {
        valid().set("/title", "").send().expect(422);
    }

    #[boundary]
    fn rejects_title_too_long() {
        valid()
            .set("/title", fresh("title{unique}[a-z]{44}"))
            .send()
            .expect(422);
    }

    #[boundary]
    fn accepts_shortest_title() {
        valid().set("/title", fresh("[a-z]")).send().expect(201);
    }

    #[boundary]
    fn accepts_longest_title() {
        valid()
            .set("/title", fresh("title{unique}[a-z]{43}"))
            .send()
            .expect(201);
    }

    #[robustness]
    fn survives_non_ascii_text() {
        valid()
            .set("/text", fresh("Zoë 東京 😀 {unique}"))
            .send()
            .expect(NO_CRASH);
    }

    #[robustness]
    fn survives_quotes_in_text() {
        valid()
            .set("/text", fresh(r#"it's "so" {unique}"#))
            .send()
            .expect(NO_CRASH);
    }

    #[robustness]
    fn survives_non_ascii_title() {
        valid()
            .set("/title", fresh("Zoë 東京 😀 {unique}"))
            .send()
            .expect(NO_CRASH);
    }

    #[robustness]
    fn survives_quotes_in_title() {
        valid()
            .set("/title", fresh(r#"it's "so" {unique}"#))
            .send()
            .expect(NO_CRASH);
    }
}

#[endpoint(DELETE "/notes/{id}")]
mod delete_note {
    use super::*;

    fn valid() -> Request {
        // `id` comes from POST /notes: the path nests under it.
        let note = setup::note();
        request().path("id", note.get("/id"))
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(204);
    }

    #[lifecycle]
    fn leaves_nothing_to_read() {
        valid().send().expect(204).read_back().expect(404);
    }

    #[robustness]
    fn survives_an_unknown_id() {
        valid()
            .path("id", unknown("[1-9][0-9]{8}").number())
            .send()
            .expect(NO_CRASH);
    }
}

#[endpoint(GET "/notes/{id}")]
mod get_note {
    use super::*;

    fn valid() -> Request {
        // `id` comes from POST /notes: the path nests under it.
        let note = shared(setup::note);
        request().path("id", note.get("/id"))
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(200);
    }

    #[lifecycle]
    fn finds_no_unknown_record() {
        valid()
            .path("id", unknown("[1-9][0-9]{8}").number())
            .send()
            .expect(404);
    }

    #[validation]
    fn rejects_id_of_wrong_type() {
        valid()
            .path("id", "not-an-integer")
            .send()
            .expect(CLIENT_ERROR);
    }
}
