//! Reading JSON whose shape the test knows, and fails without.

use serde_json::Value;

pub trait Json {
    fn items(&self) -> &[Value];
    fn text(&self) -> &str;
}

impl Json for Value {
    #[track_caller]
    fn items(&self) -> &[Value] {
        self.as_array().expect("a list")
    }

    #[track_caller]
    fn text(&self) -> &str {
        self.as_str().expect("a string")
    }
}

pub fn strings(list: &Value) -> Vec<&str> {
    list.items().iter().map(Json::text).collect()
}

pub fn json_lines(text: &str) -> Vec<Value> {
    let values = serde_json::Deserializer::from_str(text).into_iter();
    values.map(Result::unwrap).collect()
}
