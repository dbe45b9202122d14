use specguard_macros::endpoint;

#[endpoint(GET "/pets")]
mod two_kinds {
    #[happy]
    #[boundary]
    fn lists() {}
}

#[endpoint(GET "/pets")]
mod arguments {
    #[happy(200)]
    fn lists() {}
}

#[endpoint(GET "/pets")]
mod plain_test {
    #[test]
    fn lists() {}
}

#[endpoint(GET "/pets")]
mod asynchronous {
    #[happy]
    async fn lists() {}
}

#[endpoint(GET "/pets")]
mod parameters {
    #[happy]
    fn lists(limit: u32) {}
}

#[endpoint(GET "/pets")]
mod not_a_function {
    #[happy]
    const LIMIT: u32 = 1;

    fn helper() {}
}

fn main() {}
