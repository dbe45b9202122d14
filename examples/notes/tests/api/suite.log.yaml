# The history of this suite. `specguard update` appends to it; commit it, and do not edit it.
version: 1
base:
  specguard: "0.1.0"
  after_hash: 2b14b57baf8e
  settings_hash: c13eb070f03d
  seal: a3873e56aa3a
  api_catalog:
    "DELETE /notes/{id}": 2c81635ed345 -> 204 404
    GET /notes: dc6e9fdf0c29 -> 200
    "GET /notes/{id}": fbc7c7e8ad38 -> 200 404
    POST /notes: e6cb19074b74 body -> 201 422
  items:
    contract.jsonl:
      "#/$defs/Note": 37c35a4b9f6f
      "DELETE /notes/{id}": 37f0a8138720
      GET /notes: 7079c970c165
      "GET /notes/{id}": e0756447037f
      POST /notes: 283ebfad5b35
      suite: abbb7ceeff15
    notes:
      create_note: 517fd6dd6e61 POST /notes
      delete_note: ca77ddd8ed30 DELETE /notes/{id}
      get_note: fb68f46098f8 GET /notes/{id}
      list_notes: 45882d083bdc GET /notes
      "use crate::setup": b70b95bdec1a
      "use specguard_runtime::prelude::*": 6080b42db459
    "notes::create_note": {accepts_all_fields: 85934ce6e881, accepts_longest_title: 415b701f973a, accepts_shortest_title: 7baeb63332dc, full: ed421815659b, reads_back_what_it_created: 130899eb93ae, rejects_body_of_wrong_type: a33d3ce516ea, rejects_malformed_json: 71704c367ec7, rejects_missing_body: df8c2d91127d, rejects_missing_title: 5403c1475ec0, rejects_text_of_wrong_type: 58f1fe960922, rejects_title_of_wrong_type: d825fd363fe4, rejects_title_too_long: 617d8ddd9244, rejects_title_too_short: 17223312dba8, succeeds: 48e3b7ff64cc, survives_non_ascii_text: 47484d8025db, survives_non_ascii_title: 49ab430cd37f, survives_quotes_in_text: fa59506561f7, survives_quotes_in_title: f4e8b905af86, "use super::*": bf0a01ed6b79, valid: 22cd19961018}
    "notes::delete_note": {leaves_nothing_to_read: 1c5735c47392, succeeds: 5e1617ce8a52, survives_an_unknown_id: 7bb9b67f5b0f, "use super::*": bf0a01ed6b79, valid: fa57e5da32aa}
    "notes::get_note": {finds_no_unknown_record: ebbb63466c9f, rejects_id_of_wrong_type: 2265ade982f5, succeeds: 09b1f1c699a5, "use super::*": bf0a01ed6b79, valid: 8ce62e531f36}
    "notes::list_notes": {succeeds: 09b1f1c699a5, succeeds_with_a_record_to_list: 9ac01f91ad30, "use super::*": bf0a01ed6b79, valid: d18c261eab58}
    setup:
      note: 5a3552387fee
      "use specguard_runtime::prelude::*": 6080b42db459
update:
