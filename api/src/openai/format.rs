//! `response_format`: the agent is asked for JSON, and its answer is checked before the client gets it.

use delegant_platform::model::json::must_be_modest;
use delegant_platform::{Error, Result};
use serde_json::{Value, json};

/// The JSON Schema that the answer must fit.
pub struct JsonFormat(Value);

impl JsonFormat {
    /// `None` for plain text.
    pub fn of(response_format: &Value) -> Result<Option<Self>> {
        let refused = |why: &dyn std::fmt::Display| {
            Error::invalid("response_format", format!("The response_format {why}"))
        };
        let schema = match response_format["type"].as_str() {
            _ if response_format.is_null() => return Ok(None),
            Some("text") => return Ok(None),
            Some("json_object") => json!({"type": "object"}),
            Some("json_schema") => response_format["json_schema"]
                .get("schema")
                .cloned()
                .unwrap_or(json!({})),
            _ => return Err(refused(&"has the type text, json_object or json_schema.")),
        };
        delegant_runtime::check_output_schema(&schema)
            .map_err(|unfit| refused(&format!("can't be honoured. {unfit}")))?;
        Ok(Some(Self(schema)))
    }

    pub fn instruction(&self) -> String {
        format!(
            "Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n{}",
            self.0
        )
    }

    /// The JSON in an answer, which models like to put in a fence, or why there is none that fits.
    pub fn json_in<'a>(&self, answer: &'a str) -> Result<&'a str, String> {
        let answer = answer.trim();
        let fenced = answer
            .strip_prefix("```")
            .and_then(|rest| rest.strip_suffix("```"));
        let json = fenced.map_or(answer, |inside| inside.trim_start_matches("json").trim());
        must_be_modest(json.as_bytes()).map_err(|error| error.detail)?;
        let value =
            serde_json::from_str(json).map_err(|error| format!("It is not JSON: {error}."))?;
        delegant_runtime::check_output(&self.0, &value).map_err(|unfit| unfit.detail)?;
        Ok(json)
    }
}
