use crate::setup;
use specguard_runtime::prelude::*;

// List the pets that have a status, newest first.
#[endpoint(GET "/pets")]
mod list_pets {
    use super::*;

    fn valid() -> Request {
        request().query("status", "available")
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(200);
    }

    #[happy]
    fn accepts_status_available() {
        valid().send().expect(200);
    }

    #[happy]
    fn accepts_status_pending() {
        valid().query("status", "pending").send().expect(200);
    }

    #[happy]
    fn accepts_status_sold() {
        valid().query("status", "sold").send().expect(200);
    }

    #[lifecycle]
    fn succeeds_with_a_record_to_list() {
        shared(setup::pet);
        valid().send().expect(200);
    }

    #[lifecycle]
    fn keeps_to_the_limit() {
        shared(setup::pet);
        another(setup::pet);
        valid()
            .query("limit", 1)
            .send()
            .expect(200)
            .expect_at_most("", 1);
    }

    #[lifecycle]
    fn filters_by_status() {
        call("POST /pets")
            .json(r#"{ "status": "available" }"#)
            .set("/name", fresh("name{unique}"))
            .created();
        valid()
            .query("status", "available")
            .send()
            .expect(200)
            .expect_each("", "/status", "available");
        valid()
            .query("status", "pending")
            .send()
            .expect(200)
            .expect_each("", "/status", "pending");
    }

    #[validation]
    fn rejects_missing_status() {
        valid().without_query("status").send().expect(422);
    }

    #[validation]
    fn rejects_unlisted_status() {
        valid().query("status", "unlisted").send().expect(422);
    }

    #[validation]
    fn rejects_limit_of_wrong_type() {
        valid().query("limit", "not-an-integer").send().expect(422);
    }

    #[boundary]
    fn rejects_limit_too_low() {
        valid().query("limit", 0).send().expect(422);
    }

    #[boundary]
    fn rejects_limit_too_high() {
        valid().query("limit", 101).send().expect(422);
    }

    #[boundary]
    fn accepts_lowest_limit() {
        valid().query("limit", 1).send().expect(200);
    }

    #[boundary]
    fn accepts_highest_limit() {
        valid().query("limit", 100).send().expect(200);
    }
}

// Add a pet.
#[endpoint(POST "/pets")]
mod create_pet {
    use super::*;

    fn valid() -> Request {
        request().json("{}").set("/name", fresh("name{unique}"))
    }

    fn full() -> Request {
        valid().set("/status", "available").set("/tag", "dog")
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(201);
    }

    #[happy]
    fn accepts_all_fields() {
        full().send().expect(201);
    }

    #[happy]
    fn accepts_status_available() {
        valid().set("/status", "available").send().expect(201);
    }

    #[happy]
    fn accepts_status_pending() {
        valid().set("/status", "pending").send().expect(201);
    }

    #[happy]
    fn accepts_status_sold() {
        valid().set("/status", "sold").send().expect(201);
    }

    #[lifecycle]
    fn reads_back_what_it_created() {
        let reply = full().send().expect(201);
        reply
            .read_back()
            .expect(200)
            .expect_at("/name", reply.sent("/name"))
            .expect_at("/status", reply.sent("/status"))
            .expect_at("/tag", reply.sent("/tag"));
    }

    #[auth]
    fn rejects_no_credentials() {
        valid().no_credentials().send().expect(401);
    }

    #[auth]
    fn rejects_wrong_credentials() {
        valid().wrong_credentials().send().expect(401);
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
    fn rejects_missing_name() {
        valid().remove("/name").send().expect(422);
    }

    #[validation]
    fn rejects_name_of_wrong_type() {
        valid().set("/name", 12345).send().expect(422);
    }

    #[validation]
    fn rejects_unlisted_status() {
        valid().set("/status", "unlisted").send().expect(422);
    }

    #[validation]
    fn rejects_tag_of_wrong_type() {
        valid().set("/tag", 12345).send().expect(422);
    }

    #[boundary]
    fn rejects_name_too_short() {
        valid().set("/name", "").send().expect(422);
    }

    #[boundary]
    fn rejects_name_too_long() {
        valid()
            .set("/name", fresh("name{unique}[a-z]{25}"))
            .send()
            .expect(422);
    }

    #[boundary]
    fn accepts_shortest_name() {
        valid().set("/name", fresh("[a-z]")).send().expect(201);
    }

    #[boundary]
    fn accepts_longest_name() {
        valid()
            .set("/name", fresh("name{unique}[a-z]{24}"))
            .send()
            .expect(201);
    }

    #[robustness]
    fn survives_non_ascii_name() {
        valid()
            .set("/name", fresh("Zoë 東京 😀 {unique}"))
            .send()
            .expect(NO_CRASH);
    }

    #[robustness]
    fn survives_quotes_in_name() {
        valid()
            .set("/name", fresh(r#"it's "so" {unique}"#))
            .send()
            .expect(NO_CRASH);
    }

    #[robustness]
    fn survives_non_ascii_tag() {
        valid()
            .set("/tag", fresh("Zoë 東京 😀 {unique}"))
            .send()
            .expect(NO_CRASH);
    }

    #[robustness]
    fn survives_quotes_in_tag() {
        valid()
            .set("/tag", fresh(r#"it's "so" {unique}"#))
            .send()
            .expect(NO_CRASH);
    }
}

// Remove a pet.
#[endpoint(DELETE "/pets/{petId}")]
mod delete_pet {
    use super::*;

    fn valid() -> Request {
        // `petId` comes from POST /pets: the path nests under it.
        let pet = setup::pet();
        request().path("petId", pet.get("/id"))
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(204);
    }

    #[lifecycle]
    fn leaves_nothing_to_read() {
        valid().send().expect(204).read_back().expect(404);
    }

    #[auth]
    fn rejects_no_credentials() {
        valid().no_credentials().send().expect(401);
    }

    #[auth]
    fn rejects_wrong_credentials() {
        valid().wrong_credentials().send().expect(401);
    }

    #[robustness]
    fn survives_an_unknown_id() {
        valid()
            .path("petId", unknown("[1-9][0-9]{8}").number())
            .send()
            .expect(NO_CRASH);
    }
}

// Read a pet.
#[endpoint(GET "/pets/{petId}")]
mod get_pet {
    use super::*;

    fn valid() -> Request {
        // `petId` comes from POST /pets: the path nests under it.
        let pet = shared(setup::pet);
        request().path("petId", pet.get("/id"))
    }

    #[happy]
    fn succeeds() {
        valid().send().expect(200);
    }

    #[lifecycle]
    fn finds_no_unknown_record() {
        valid()
            .path("petId", unknown("[1-9][0-9]{8}").number())
            .send()
            .expect(404);
    }

    #[auth]
    fn rejects_no_credentials() {
        valid().no_credentials().send().expect(401);
    }

    #[auth]
    fn rejects_wrong_credentials() {
        valid().wrong_credentials().send().expect(401);
    }

    #[validation]
    fn rejects_pet_id_of_wrong_type() {
        valid()
            .path("petId", "not-an-integer")
            .send()
            .expect(CLIENT_ERROR);
    }
}
