//! Model calls and the outbound client, against a mock provider on loopback.

/// Makes each case a test of each wire format.
macro_rules! on_every_format {
    ($(async fn $name:ident($api:ident: Api) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn case($api: Api) $body

            #[tokio::test]
            async fn anthropic() {
                case(Api::Anthropic).await;
            }

            #[tokio::test]
            async fn responses() {
                case(Api::OpenaiResponses).await;
            }

            #[tokio::test]
            async fn chat() {
                case(Api::OpenaiChat).await;
            }
        }
    )*};
}

mod anthropic;
mod conformance;
mod failures;
mod guard;
mod habits;
mod mock;
mod openai;
mod probing;
mod quirks;
mod replay;
mod retries;
pub mod turns;
