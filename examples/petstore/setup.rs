use specguard_runtime::prelude::*;

pub fn pet() -> Resource {
    provide("pet", || {
        call("POST /pets")
            .json("{}")
            .set("/name", fresh("name{unique}"))
            .created()
    })
}
