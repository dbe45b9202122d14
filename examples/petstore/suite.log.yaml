# The history of this suite. `specguard update` appends to it; commit it, and do not edit it.
version: 1
base:
  specguard: "0.1.0"
  after_hash: def5272274b6
  settings_hash: c13eb070f03d
  seal: 9cd1f70917d7
  api_catalog:
    "DELETE /pets/{petId}": af63d777ffd0 auth -> 204 401 404 422
    GET /pets: 8423ab1a497c query status -> 200 422
    "GET /pets/{petId}": ac990a79ecf4 auth -> 200 401 404 422
    POST /pets: e42d93cd6c60 auth, body -> 201 401 422
  items:
    contract.jsonl:
      "#/$defs/Pet": 36527a7cba7a
      "#/$defs/Status": aff48c1924bb
      "DELETE /pets/{petId}": a505fbfe5427
      GET /pets: 0cb3a9954315
      "GET /pets/{petId}": 33010613c748
      POST /pets: f89b5074ba86
      suite: abbb7ceeff15
    pets:
      create_pet: 88f82a03adfd POST /pets
      delete_pet: 143e25d455bf DELETE /pets/{petId}
      get_pet: b40f4aa1701a GET /pets/{petId}
      list_pets: 9897d0170b42 GET /pets
      "use crate::setup": b70b95bdec1a
      "use specguard_runtime::prelude::*": 6080b42db459
    "pets::create_pet": {accepts_all_fields: 85934ce6e881, accepts_longest_name: 351c7e7a9410, accepts_shortest_name: ded440a3efb3, accepts_status_available: 31f0c533ebad, accepts_status_pending: 9d4847592d96, accepts_status_sold: ec9816a24567, full: 45cca04fe81b, reads_back_what_it_created: 7345d77298af, rejects_body_of_wrong_type: a33d3ce516ea, rejects_malformed_json: 71704c367ec7, rejects_missing_body: df8c2d91127d, rejects_missing_name: 7ee87550464b, rejects_name_of_wrong_type: c20ffbed7880, rejects_name_too_long: 60d611bb27c9, rejects_name_too_short: 802a6cff3def, rejects_no_credentials: 538c627bbef6, rejects_tag_of_wrong_type: 51cd81f1a2a9, rejects_unlisted_status: 5812bf55e068, rejects_wrong_credentials: c549581a5507, succeeds: 48e3b7ff64cc, survives_non_ascii_name: 7cd938493a99, survives_non_ascii_tag: 127d25e87e8c, survives_quotes_in_name: e9f4ff196399, survives_quotes_in_tag: 1281377804d3, "use super::*": bf0a01ed6b79, valid: a07994ce57ea}
    "pets::delete_pet": {leaves_nothing_to_read: 1c5735c47392, rejects_no_credentials: 538c627bbef6, rejects_wrong_credentials: c549581a5507, succeeds: 5e1617ce8a52, survives_an_unknown_id: 34855bdab2f8, "use super::*": bf0a01ed6b79, valid: aab00a43e4f8}
    "pets::get_pet": {finds_no_unknown_record: "795246627573", rejects_no_credentials: 538c627bbef6, rejects_pet_id_of_wrong_type: 17d088a5ebd9, rejects_wrong_credentials: c549581a5507, succeeds: 09b1f1c699a5, "use super::*": bf0a01ed6b79, valid: fc7159d9c1df}
    "pets::list_pets": {accepts_highest_limit: a0ad07a193a3, accepts_lowest_limit: f942cc299304, accepts_status_available: b61d3a1a13e0, accepts_status_pending: a461c7a090eb, accepts_status_sold: 0ca11816c104, filters_by_status: 0a1d7bf00314, keeps_to_the_limit: e6ea0b3b0b9b, rejects_limit_of_wrong_type: f42ef16212d7, rejects_limit_too_high: 1f6df0b20c81, rejects_limit_too_low: 656fa6fd3dcc, rejects_missing_status: 90ca04315913, rejects_unlisted_status: 6c1449018c7c, succeeds: 09b1f1c699a5, succeeds_with_a_record_to_list: 107d830a2dd2, "use super::*": bf0a01ed6b79, valid: de703276cd46}
    setup:
      pet: 4f8f159a6783
      "use specguard_runtime::prelude::*": 6080b42db459
update:
