//! What this server tells a directory about itself.

use scim_v2::schema_urns;
use serde_json::{Value, json};

use super::attributes::Kind;
use super::query::MOST_PER_PAGE;

pub fn find(root: &str, endpoint: &str, id: &str) -> Option<Value> {
    let (describe, resource_type): (fn(Kind) -> Value, _) = match endpoint {
        "ServiceProviderConfig" if id.is_empty() => return Some(configuration(root)),
        "ResourceTypes" => (resource_type, "ResourceType"),
        "Schemas" => (schema, "Schema"),
        _ => return None,
    };
    let both = [Kind::User, Kind::Group].map(describe).map(|mut one| {
        let location = format!(
            "{root}/{endpoint}/{}",
            one["id"].as_str().unwrap_or_default()
        );
        one["meta"] = json!({"resourceType": resource_type, "location": location});
        one
    });
    match id {
        "" => Some(super::list(both.into(), 1, 2)),
        _ => both.into_iter().find(|one| one["id"] == id),
    }
}

fn configuration(root: &str) -> Value {
    json!({
        "schemas": [schema_urns::SERVICE_PROVIDER_CONFIG],
        "patch": {"supported": true},
        "bulk": {"supported": false, "maxOperations": 0, "maxPayloadSize": 0},
        "filter": {"supported": true, "maxResults": MOST_PER_PAGE},
        "changePassword": {"supported": false},
        "sort": {"supported": false},
        "etag": {"supported": false},
        "authenticationSchemes": [{"type": "oauthbearertoken", "name": "Bearer token", "description": "The value of DELEGANT_SCIM_TOKEN"}],
        "meta": {"resourceType": "ServiceProviderConfig", "location": format!("{root}/ServiceProviderConfig")},
    })
}

fn resource_type(kind: Kind) -> Value {
    json!({
        "schemas": [schema_urns::RESOURCE_TYPE],
        "id": kind.name(),
        "name": kind.name(),
        "endpoint": format!("/{}s", kind.name()),
        "schema": kind.schema(),
    })
}

fn schema(kind: Kind) -> Value {
    let text = |name| attribute(name, "string", json!({}));
    let name = |name| {
        attribute(
            name,
            "string",
            json!({"required": true, "uniqueness": "server"}),
        )
    };
    let attributes = match kind {
        Kind::User => vec![
            name("userName"),
            text("displayName"),
            attribute(
                "name",
                "complex",
                json!({"subAttributes": (["formatted", "givenName", "familyName"].map(text))}),
            ),
            attribute("active", "boolean", json!({})),
            attribute(
                "emails",
                "complex",
                json!({
                    "description": "The account's address. A userName that is one can stand in for it.",
                    "multiValued": true,
                    "required": true,
                    "subAttributes": [attribute("value", "string", json!({"required": true})), text("type"), attribute("primary", "boolean", json!({}))],
                }),
            ),
        ],
        Kind::Group => vec![
            name("displayName"),
            attribute(
                "members",
                "complex",
                json!({
                    "multiValued": true,
                    "subAttributes": [text("value"), attribute("$ref", "reference", json!({"referenceTypes": ["User"]}))],
                }),
            ),
        ],
    };
    json!({"schemas": [schema_urns::SCHEMA], "id": kind.schema(), "name": kind.name(), "attributes": attributes})
}

fn attribute(name: &str, kind: &str, mut unusual: Value) -> Value {
    let usual = [
        ("name", json!(name)),
        ("type", json!(kind)),
        ("multiValued", json!(false)),
        ("required", json!(false)),
        ("caseExact", json!(false)),
        ("mutability", json!("readWrite")),
        ("returned", json!("default")),
        ("uniqueness", json!("none")),
    ];
    for (characteristic, value) in usual {
        if unusual[characteristic].is_null() {
            unusual[characteristic] = value;
        }
    }
    unusual
}
