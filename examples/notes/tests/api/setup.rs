use specguard_runtime::prelude::*;

pub fn note() -> Resource {
    provide("note", || {
        call("POST /notes")
            .json("{}")
            .set("/title", fresh("title{unique}"))
            .created()
    })
}
