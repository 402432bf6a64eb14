//! A route's OpenAPI operation, derived from its handler's signature so that the two can't disagree.

use actix_web::web::Data;
use utoipa::openapi::path::{Operation, Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::{
    ArrayBuilder, Content, ObjectBuilder, Ref, RefOr, Required, ResponseBuilder, Schema, SecurityRequirement,
};
use utoipa::{IntoParams, PartialSchema, ToSchema};

use super::admission::Bearer;
use super::problem::{self, Problem};
use super::table::BEARER;
use super::{Answer, Body, Done, InTeam, List, Made, One, Query, SignedIn};

const JSON: &str = "application/json";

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
    pub fn header(&mut self, name: &str, description: &str) {
        let header = text_parameter(name, ParameterIn::Header).required(Required::False);
        self.parameters.push(header.description(Some(description)).build());
    }

    pub fn path_parameter(&mut self, name: &str) {
        self.parameters.push(text_parameter(name, ParameterIn::Path).required(Required::True).build());
    }

    pub fn stream(&mut self, media_types: &[&str]) {
        let contents = media_types.iter().map(|media_type| (*media_type, String::schema()));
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
        self.operation.responses.responses.insert(status.to_owned(), response.build().into());
    }
}

fn text_parameter(name: &str, place: ParameterIn) -> ParameterBuilder {
    ParameterBuilder::new().name(name).parameter_in(place).schema(Some(String::schema()))
}

impl Described for SignedIn {}
impl Described for InTeam {}

impl Described for Bearer {
    fn describe(description: &mut Description) {
        description.operation.security = Some(vec![SecurityRequirement::new(BEARER, [""; 0])]);
    }
}

impl<T> Described for Data<T> {}

impl<T: IntoParams> Described for Query<T> {
    fn describe(description: &mut Description) {
        description.parameters.extend(T::into_params(|| Some(ParameterIn::Query)));
    }
}

impl<T: ToSchema> Described for Body<T> {
    fn describe(description: &mut Description) {
        let content = Content::new(Some(description.reference::<T>()));
        let body = RequestBodyBuilder::new().content(JSON, content).required(Some(Required::True));
        description.operation.request_body = Some(body.build().into());
    }
}

impl<T: Described> Described for Answer<T> {
    fn describe(description: &mut Description) {
        T::describe(description);
        let schema = description.reference::<Problem>();
        description.answer("default", "Refused or failed", [(problem::MEDIA_TYPE, schema)]);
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
            .property("items", ArrayBuilder::new().items(description.reference::<T>()))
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
arguments! { (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) }
