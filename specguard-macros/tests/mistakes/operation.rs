use specguard_macros::endpoint;

#[endpoint]
mod nothing {}

#[endpoint("/pets")]
mod no_method {}

#[endpoint(GET)]
mod no_path {}

#[endpoint(GET, "/pets")]
mod comma {}

#[endpoint(get "/pets")]
mod small_letters {}

#[endpoint(GET "pets")]
mod no_slash {}

#[endpoint(GET "/pets")]
fn not_a_module() {}

fn main() {}
