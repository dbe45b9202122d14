openapi: 3.1.0
info: { title: Notes, version: 1.0.0 }
paths:
  /notes:
    get:
      operationId: listNotes
      tags: [notes]
      responses:
        "200":
          description: Every note.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Note" } }
    post:
      operationId: createNote
      tags: [notes]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [title]
              properties:
                title: { type: string, minLength: 1, maxLength: 60 }
                text: { type: string }
      responses:
        "201": { $ref: "#/components/responses/Note" }
        "422": { description: The note is not valid. }
  /notes/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: integer } }
    get:
      operationId: getNote
      tags: [notes]
      responses:
        "200": { $ref: "#/components/responses/Note" }
        "404": { description: There is no such note. }
    delete:
      operationId: deleteNote
      tags: [notes]
      responses:
        "204": { description: The note is gone. }
        "404": { description: There is no such note. }
components:
  responses:
    Note:
      description: The note.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Note" }
  schemas:
    Note:
      type: object
      required: [id, title]
      properties:
        id: { type: integer }
        title: { type: string }
        text: { type: string }
        words: { type: integer }
