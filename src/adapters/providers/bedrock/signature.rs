//! AWS Signature Version 4.

use hmac_sha256::{HMAC, Hash};

use crate::adapters::calendar::Utc;
use crate::adapters::http::HttpRequest;
use crate::adapters::providers::remote::percent_encoded;
use crate::engine::Text;

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

definitions! {
    #[derive(Clone)]
    #[cfg_attr(feature = "typescript", ts(rename = "AwsCredentialsDefinition"))]
    AwsCredentials { access_key_id: Text, secret_access_key: Text, session_token: Option<Text> }
}

impl AwsCredentials {
    pub fn secrets(&self) -> Vec<Text> {
        let all = [&self.access_key_id, &self.secret_access_key].into_iter().chain(&self.session_token);
        all.map(|secret| Text::copy(secret.trim())).collect()
    }

    /// Without the line ends that a file leaves on them, unless a header could not carry them.
    pub fn tidied(self) -> Option<Self> {
        let secrets = self.secrets();
        let is_visible = secrets.iter().all(|secret| secret.bytes().all(|byte| byte.is_ascii_graphic()));
        let mut secrets = secrets.into_iter().map(Text::non_empty);
        let (access_key_id, secret_access_key) = (secrets.next()??, secrets.next()??);
        is_visible.then(|| Self { access_key_id, secret_access_key, session_token: secrets.next().flatten() })
    }
}

/// Adds the headers that sign `request`, whose URL is absolute, normalised and without a query.
pub fn sign(request: &mut HttpRequest, credentials: &AwsCredentials, region: &str, now_ms: f64) {
    let Utc { date: [year, month, day], time: [hour, minute, second], .. } = Utc::at(now_ms);
    let day = format!("{year}{month:02}{day:02}");
    let moment = format!("{day}T{hour:02}{minute:02}{second:02}Z");
    request.headers.push(("x-amz-date".into(), Text::copy(&moment)));
    request.headers.extend(credentials.session_token.clone().map(|token| ("x-amz-security-token".into(), token)));

    let address = request.url.split_once("://").unwrap_or_default().1;
    let (host, path) = address.split_once('/').unwrap_or((address, ""));
    // The path is encoded once more than it was for the URL.
    let segments = path.split('/').filter(|segment| !segment.is_empty());
    let path: String = segments.map(|segment| format!("/{}", percent_encoded(segment))).collect();
    let mut signed = vec![("host".to_owned(), host.to_owned())];
    for (name, value) in &request.headers {
        let name = name.to_ascii_lowercase();
        if name == "content-type" || name.starts_with("x-amz") {
            // They go in the order of their names, and the last of a name is the one that is sent.
            signed.retain(|(other, _)| *other != name);
            let at = signed.partition_point(|(other, _)| *other < name);
            signed.insert(at, (name, value.split_ascii_whitespace().collect::<Vec<_>>().join(" ")));
        }
    }
    let headers: String = signed.iter().map(|(name, value)| format!("{name}:{value}\n")).collect();
    let names = signed.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(";");
    let canonical = format!("POST\n{path}\n\n{headers}\n{names}\n{}", hex(Hash::hash(&request.body)));

    let scope = format!("{day}/{region}/bedrock/aws4_request");
    let secret = format!("AWS4{}", credentials.secret_access_key).into_bytes();
    let key = scope.split('/').fold(secret, |key, step| HMAC::mac(step.as_bytes(), &key[..]).to_vec());
    let statement = format!("{ALGORITHM}\n{moment}\n{scope}\n{}", hex(Hash::hash(canonical.as_bytes())));
    let signature = hex(HMAC::mac(statement.as_bytes(), &key[..]));
    let id = &credentials.access_key_id;
    let authorization = format!("{ALGORITHM} Credential={id}/{scope}, SignedHeaders={names}, Signature={signature}");
    request.headers.push(("authorization".into(), authorization.into()));
}

fn hex(digest: [u8; 32]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
