//! A route's OpenAPI operation, derived from its handler's signature so that the two can't disagree.

use std::sync::LazyLock;

use actix_web::HttpRequest;
use actix_web::web::Data;
use serde_json::Value;
use utoipa::openapi::path::{Operation, Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::{
    ArrayBuilder, Content, ObjectBuilder, Ref, RefOr, Required, Response, ResponseBuilder, Schema,
    SecurityRequirement,
};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::admission::Bearer;
use super::problem::{self, Problem};
use super::table::BEARER;
use super::{Answer, Body, Done, InTeam, List, Made, One, Query, SignedIn};

const JSON: &str = "application/json";

/// A body for each kind of request, by the name of its type. The tests send them.
static EXAMPLES: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("examples.json")).unwrap_or_default());

/// The status, its meaning, and the code and detail of an example.
const REFUSALS: [(u16, &str, &str, &str); 12] = [
    (
        400,
        "The body or the cursor can't be read",
        "malformed",
        "The body is not JSON: expected value at line 1 column 1.",
    ),
    (
        401,
        "No valid token",
        "unauthenticated",
        "The token is unknown, revoked or expired.",
    ),
    (
        403,
        "Not allowed",
        "forbidden",
        "A team member may not change the team.",
    ),
    (
        404,
        "Absent, or another team's",
        "not_found",
        "There is no agent \"dba\".",
    ),
    (
        408,
        "The body came too slowly",
        "too_slow",
        "The body did not arrive within 60 seconds.",
    ),
    (
        409,
        "It conflicts with the present state",
        "name_taken",
        "There is already an agent named dba.",
    ),
    (
        412,
        "If-Match or If-None-Match does not hold",
        "precondition_failed",
        "It has changed, or is gone, since that ETag was given. Read it again.",
    ),
    (
        413,
        "Too large",
        "too_large",
        "What was sent is over the limit of 4 MiB.",
    ),
    (
        422,
        "A field or parameter is not valid",
        "invalid",
        "The capability is empty.",
    ),
    (
        429,
        "Too fast",
        "queue_full",
        "The team already has 2000 runs waiting. Try again when some have started.",
    ),
    (
        500,
        "The server failed",
        "internal",
        "The server failed. Its log has the cause.",
    ),
    (
        503,
        "The database is out of reach",
        "unavailable",
        "The database can't be reached, or is full. Try again shortly.",
    ),
];

/// The answers that routes share.
pub fn refusals() -> impl Iterator<Item = (String, RefOr<Response>)> {
    REFUSALS.into_iter().map(|(status, meaning, code, detail)| {
        let mut content = Content::new(Some(Ref::from_schema_name(Problem::name())));
        content.example = Some(Problem::example(status, code, detail));
        (
            status.to_string(),
            ResponseBuilder::new()
                .description(meaning)
                .content(problem::MEDIA_TYPE, content)
                .build()
                .into(),
        )
    })
}

/// What an extractor or an answer adds to the description of a route that uses it.
pub trait Described {
    fn describe(_: &mut Description) {}
}

#[derive(Default)]
pub struct Description {
    pub operation: Operation,
    pub parameters: Vec<Parameter>,
    pub schemas: Vec<(String, RefOr<Schema>)>,
}

impl Description {
    pub fn made_by(describe: fn(&mut Self)) -> Self {
        let mut description = Self::default();
        describe(&mut description);
        description
    }

    pub fn header(&mut self, name: &str, description: &str) {
        let header = text_parameter(name, ParameterIn::Header).required(Required::False);
        self.parameters
            .push(header.description(Some(description)).build());
    }

    /// For a write to a path whose `GET` gives an `ETag`.
    pub fn conditions(&mut self) {
        self.header(
            "If-Match",
            "Write only if it still has this ETag or, with *, only if it exists.",
        );
        self.header(
            "If-None-Match",
            "With *, write only if it does not exist yet.",
        );
        let shared = Ref::from_response_name("412");
        self.operation
            .responses
            .responses
            .insert("412".to_owned(), shared.into());
    }

    pub fn path_parameter(&mut self, name: &str) {
        self.parameters.push(
            text_parameter(name, ParameterIn::Path)
                .required(Required::True)
                .build(),
        );
    }

    pub fn body(&mut self, media_type: &str, schema: Option<RefOr<Schema>>, name: &str) {
        let mut content =
            Content::new(schema.or_else(|| (media_type != JSON).then(String::schema)));
        content.example = EXAMPLES.get(name).cloned();
        let body = RequestBodyBuilder::new()
            .content(media_type, content)
            .required(Some(Required::True));
        self.operation.request_body = Some(body.build().into());
    }

    pub fn stream(&mut self, media_types: &[&str]) {
        let contents = media_types
            .iter()
            .map(|media_type| (*media_type, String::schema()));
        self.answer("200", "Written as it is read", contents);
    }

    fn reference<T: ToSchema>(&mut self) -> RefOr<Schema> {
        self.schemas.push((T::name().into(), T::schema()));
        T::schemas(&mut self.schemas);
        Ref::from_schema_name(T::name()).into()
    }

    fn answer<'a>(
        &mut self,
        status: &str,
        meaning: &str,
        contents: impl IntoIterator<Item = (&'a str, RefOr<Schema>)>,
    ) {
        let mut response = ResponseBuilder::new().description(meaning);
        for (media_type, schema) in contents {
            response = response.content(media_type, Content::new(Some(schema)));
        }
        self.operation
            .responses
            .responses
            .insert(status.to_owned(), response.build().into());
    }
}

fn text_parameter(name: &str, place: ParameterIn) -> ParameterBuilder {
    ParameterBuilder::new()
        .name(name)
        .parameter_in(place)
        .schema(Some(String::schema()))
}

impl Described for SignedIn {}
impl Described for InTeam {}
impl Described for HttpRequest {}

impl Described for Bearer {
    fn describe(description: &mut Description) {
        description.operation.security = Some(vec![SecurityRequirement::new(BEARER, [""; 0])]);
    }
}

impl<T> Described for Data<T> {}

impl<T: IntoParams> Described for Query<T> {
    fn describe(description: &mut Description) {
        description
            .parameters
            .extend(T::into_params(|| Some(ParameterIn::Query)));
    }
}

impl<T: ToSchema> Described for Body<T> {
    fn describe(description: &mut Description) {
        let schema = description.reference::<T>();
        description.body(JSON, Some(schema), &T::name());
    }
}

impl<T: Described> Described for Answer<T> {
    fn describe(description: &mut Description) {
        T::describe(description);
        description.reference::<Problem>();
        let has_body = description.operation.request_body.is_some();
        for (status, ..) in REFUSALS
            .into_iter()
            .filter(|(status, ..)| *status != 412 && (has_body || ![413, 429].contains(status)))
        {
            let shared = Ref::from_response_name(status.to_string());
            description
                .operation
                .responses
                .responses
                .insert(status.to_string(), shared.into());
        }
    }
}

impl<T: ToSchema> Described for One<T> {
    fn describe(description: &mut Description) {
        let schema = description.reference::<T>();
        description.answer("200", "Done", [(JSON, schema)]);
    }
}

impl<T: ToSchema> Described for Made<T> {
    fn describe(description: &mut Description) {
        let schema = description.reference::<T>();
        description.answer("201", "Made", [(JSON, schema)]);
    }
}

impl<T: ToSchema> Described for List<T> {
    fn describe(description: &mut Description) {
        let page = ObjectBuilder::new()
            .property(
                "items",
                ArrayBuilder::new().items(description.reference::<T>()),
            )
            .required("items")
            .property("next_cursor", Option::<String>::schema());
        description.answer("200", "A page of the list", [(JSON, page.into())]);
    }
}

impl Described for Done {
    fn describe(description: &mut Description) {
        description.answer("204", "Done", []);
    }
}

macro_rules! arguments {
    ($(($($argument:ident),*))*) => {$(
        impl<$($argument: Described),*> Described for ($($argument,)*) {
            fn describe(description: &mut Description) {
                $($argument::describe(description);)*
            }
        }
    )*};
}

impl Described for () {}
arguments! { (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G) }
