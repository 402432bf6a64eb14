//! A team's routes for routing, files, libraries and skills.

use crate::http::table::{Intake, Table};
use crate::{files, libraries, routing, skills};

pub fn add(table: Table) -> Table {
    table
        .section("Routing")
        .post(
            "/agents/{agent}/match",
            routing::rank,
            "Rank a parent's subagents for a task",
        )
        .get(
            "/agents/{agent}/routing-tests",
            routing::check,
            "Run a parent's examples as tests, and review its lines",
        )
        .post(
            "/agents/{agent}/routing-trials",
            routing::ask_model,
            "Ask a parent's model whom it would choose",
        )
        .post(
            "/agents/{agent}/links/{subagent}/examples",
            routing::add_example,
            "Add an example to a link",
        )
        .post(
            "/agents/{agent}/links/{subagent}/drafts",
            routing::draft,
            "Have a model draft a link's capability and examples",
        )
        .post(
            "/runs/{run}/example",
            routing::learn_from,
            "Make a past delegation an example on its link",
        )
        .get(
            "/embedding-model",
            routing::model,
            "Whether this node has the embedding model",
        )
        .get(
            "/embeddings",
            libraries::embeddings,
            "Read which model embeds the team's texts",
        )
        .put(
            "/embeddings",
            libraries::choose_embeddings,
            "Choose a provider's embedding model, or the built-in one",
        )
        .section("Files")
        .post(
            "/files",
            files::upload,
            "Upload a file, to give it to a run",
        )
        .taking(Intake::File)
        .get("/files", files::list, "List your files")
        .get("/files/{file_id}", files::get, "Read what a file is")
        .delete("/files/{file_id}", files::delete, "Erase a file")
        .get(
            "/files/{file_id}/content",
            files::content,
            "Download a file",
        )
        .get(
            "/storage",
            files::storage,
            "How much of its room for files the team uses",
        )
        .section("Libraries")
        .get("/libraries", libraries::list, "List libraries")
        .get("/libraries/{library}", libraries::get, "Read a library")
        .put(
            "/libraries/{library}",
            libraries::put,
            "Add or change a library",
        )
        .delete(
            "/libraries/{library}",
            libraries::delete,
            "Delete a library and its documents",
        )
        .get(
            "/libraries/{library}/search",
            libraries::search,
            "Search a library",
        )
        .post(
            "/libraries/{library}/sync",
            libraries::sync,
            "Bring a library into step with its repository now",
        )
        .get(
            "/libraries/{library}/documents",
            libraries::documents,
            "List a library's documents",
        )
        .get(
            "/libraries/{library}/documents/{document}",
            libraries::document,
            "Read what a document is",
        )
        .put(
            "/libraries/{library}/documents/{document}",
            libraries::put_document,
            "Add or replace a document",
        )
        .taking(Intake::File)
        .delete(
            "/libraries/{library}/documents/{document}",
            libraries::delete_document,
            "Delete a document",
        )
        .get(
            "/libraries/{library}/documents/{document}/content",
            libraries::document_content,
            "Download a document",
        )
        .section("Skills")
        .get("/skills", skills::list, "List skills")
        .get("/skills/{skill}", skills::get, "Read a skill")
        .put(
            "/skills/{skill}",
            skills::put,
            "Add or change a skill, from its SKILL.md or a zip of its folder",
        )
        .taking(Intake::File)
        .delete("/skills/{skill}", skills::delete, "Delete a skill")
        .get(
            "/skills/{skill}/files/{path:.+}",
            skills::file,
            "Download one of a skill's files",
        )
}
