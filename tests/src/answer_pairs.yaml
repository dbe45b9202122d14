# What an old and a new server answer, and what `compare` must make of it: the status of the case,
# then each difference. `apiparity` gives that tool's result where docs/migrating.md lists a
# difference. An answer is 200 and application/json unless it says otherwise.
settings:
  defaults: { max_differences_per_case: 3, response_size_limit_bytes: 2000 }
  normalization:
    ignored_headers: [X-Trace]
    ignored_json_pointers: [/meta, /rows/*/at]
    array_order: { /tags: sort, /grid: sort }
    whitespace: { text: true }
    timing: { mode: warn, max_ms: 1500 }
pairs:
  - { id: same, old: { body: '{"a":1}' }, new: { body: '{"a":1}' }, expect: [match] }
  - { id: key-order, old: { body: '{"a":1,"b":2}' }, new: { body: '{ "b": 2, "a": 1 }' }, expect: [match] }
  - { id: escapes, old: { body: '"é"' }, new: { body: '"\u00e9"' }, expect: [match] }
  - { id: no-content, old: { status: 204 }, new: { status: 204 }, expect: [match] }
  - { id: same-error, old: { status: 500, body: '{}' }, new: { status: 500, body: '{}' }, expect: [match] }
  - { id: disabled, case: { enabled: false }, old: {}, new: { status: 500 }, expect: [skipped] }
  - { id: status, old: { body: '{}' }, new: { status: 201, body: '{}' }, expect: [mismatch, status_code] }
  - id: redirect-is-not-followed
    old: { status: 302, headers: [[location, /same]] }
    new: { status: 302, headers: [[location, /status]] }
    expect: [mismatch, "header_value header:location"]
  - { id: header-added, old: {}, new: { headers: [[x-new, a]] }, expect: [mismatch, "header_added header:x-new"] }
  - { id: header-removed, old: { headers: [[etag, a]] }, new: {}, expect: [mismatch, "header_removed header:etag"] }
  - id: header-order
    old: { headers: [[vary, a], [vary, b]] }
    new: { headers: [[vary, b], [vary, a]] }
    expect: [mismatch, "header_value header:vary"]
  - id: header-secret
    old: { headers: [[x-auth-token, hush-one-1111]] }
    new: { headers: [[x-auth-token, hush-two-2222]] }
    expect: [mismatch, "header_value header:x-auth-token"]
  - id: header-ignored
    old: { headers: [[x-trace, a], [server, old]] }
    new: { headers: [[x-trace, b], [server, new]] }
    expect: [match]
  - { id: headers-off, case: { compare_headers: false }, old: { headers: [[etag, a]] }, new: {}, expect: [match] }
  - { id: body-off, case: { compare_body: false }, old: { body: '1' }, new: { body: '2' }, expect: [match] }
  - { id: head, case: { method: HEAD }, old: { body: '1' }, new: { body: '2' }, expect: [match] }
  - { id: body-type, old: { body: '{}' }, new: { body: oops }, expect: [mismatch, body_type] }
  - { id: body-lost, old: { body: '{}' }, new: {}, expect: [mismatch, body_type] }
  - id: json-as-text
    old: { type: text/plain, body: '{"a":1}' }
    new: { type: text/plain, body: '{"a":2}' }
    expect: [mismatch, json_value /a]
  - { id: key-added, old: { body: '{}' }, new: { body: '{"a":{"b":1}}' }, expect: [mismatch, json_key_added /a] }
  - { id: null-is-not-missing, old: { body: '{"a":null}' }, new: { body: '{}' }, expect: [mismatch, json_key_removed /a] }
  - id: renamed
    old: { body: '[{"name":1}]' }
    new: { body: '[{"title":1}]' }
    expect: [mismatch, json_key_removed /0/name, json_key_added /0/title]
  - { id: pointer-escapes, old: { body: '{"a/b":{"~":1}}' }, new: { body: '{"a/b":{"~":2}}' }, expect: [mismatch, json_value /a~1b/~0] }
  - { id: root-value, old: { body: '"a"' }, new: { body: '"b"' }, expect: [mismatch, json_value /] }
  - { id: length, old: { body: '{"a":[1,2]}' }, new: { body: '{"a":[3]}' }, expect: [mismatch, json_value /a/0, json_value /a] }
  - { id: long-integer, old: { body: '[123456789012345678901234567890]' }, new: { body: '[123456789012345678901234567891]' }, expect: [mismatch, json_value /0] }
  - { id: float-spelling, old: { body: '[1.50, 1e2]' }, new: { body: '[1.5, 100.0]' }, expect: [match] }
  - { id: integer-to-float, old: { body: '{"a":1}' }, new: { body: '{"a":1.0}' }, expect: [mismatch, json_type /a] }
  - { id: boolean-to-integer, old: { body: '{"a":true}' }, new: { body: '{"a":1}' }, expect: [mismatch, json_type /a] }
  - { id: root-type, old: { body: '[]' }, new: { body: '{}' }, expect: [mismatch, json_type /] }
  - { id: ignored-subtree, old: { body: '{"meta":{"a":1}}' }, new: { body: '{"meta":{"b":2}}' }, expect: [match] }
  - { id: ignored-is-no-prefix, old: { body: '{"metadata":1}' }, new: { body: '{"metadata":2}' }, expect: [mismatch, json_value /metadata] }
  - { id: sorted, old: { body: '{"tags":["a",{"b":1},2]}' }, new: { body: '{"tags":[2,"a",{"b":1}]}' }, expect: [match] }
  - { id: unsorted, old: { body: '{"list":[1,2]}' }, new: { body: '{"list":[2,1]}' }, expect: [mismatch, json_value /list/0, json_value /list/1] }
  - id: json-secret
    old: { body: '{"credentials":{"token":"hush-one-3333"}}' }
    new: { body: '{"credentials":{"token":"hush-two-4444"}}' }
    expect: [mismatch, json_value /credentials/token]
  - id: parent-of-secret
    old: { body: '{"credentials":{"token":"hush-one-5555"}}' }
    new: { body: '{}' }
    expect: [mismatch, json_key_removed /credentials]
  - { id: text, old: { type: text/plain, body: one }, new: { type: text/plain, body: two }, expect: [mismatch, text_body] }
  - { id: white-space, old: { type: text/plain, body: " a  b\n" }, new: { type: text/plain, body: a b }, expect: [match] }
  - { id: binary, old: { type: image/png, bytes: [255, 1] }, new: { type: image/png, bytes: [255, 2] }, expect: [mismatch, binary_body] }
  - id: charset
    case: { compare_headers: false }
    old: { type: "text/plain; charset=iso-8859-1", bytes: [233] }
    new: { type: "text/plain; charset=utf-8", body: é }
    expect: [match]
  - { id: too-large, old: { body: x, times: 3000 }, new: { body: x, times: 3000 }, expect: [mismatch, response_too_large] }
  - { id: at-the-limit, old: { body: x, times: 2000 }, new: { body: x, times: 2000 }, expect: [match] }
  - { id: hang-up, old: {}, new: { hang_up: true }, expect: [failed, transport_error] }
  - { id: timeout, case: { timeout_seconds: 0.7 }, old: {}, new: { delay_ms: 60000 }, expect: [failed, timeout] }
  - { id: slow, old: {}, new: { delay_ms: 1600 }, expect: [match, timing] }
  - id: too-many-keys
    old: { body: '{"a":1,"b":1,"c":1,"d":1}' }
    new: { body: '{}' }
    expect: [mismatch, json_key_removed /a, json_key_removed /b, json_key_removed /c, normalization_note]
  - id: too-many-values
    old: { body: '[1,1,1,1]' }
    new: { body: '[2,2,2,2]' }
    expect: [mismatch, json_value /0, json_value /1, json_value /2, normalization_note]
    apiparity: [mismatch, json_value /0, json_value /1, json_value /2]
  - id: wildcard
    old: { body: '{"rows":[{"at":1}]}' }
    new: { body: '{"rows":[{"at":2}]}' }
    expect: [match]
    apiparity: [mismatch, json_value /rows/0/at]
  - id: sorted-inside
    old: { body: '{"grid":[[1,2]]}' }
    new: { body: '{"grid":[[2,1]]}' }
    expect: [match]
    apiparity: [mismatch, json_value /grid/0/0, json_value /grid/0/1]
  - { id: slow-baseline, old: { delay_ms: 1600 }, new: {}, expect: [match, timing], apiparity: [match] }
