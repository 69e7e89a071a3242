//! Opens the store at a URL or a path, with the credentials in the environment.

use std::{env, fs, sync::Arc};

use object_store::{
    ClientOptions, HeaderMap, HeaderValue, ObjectStore, RetryConfig, aws::AmazonS3Builder,
    http::HttpBuilder, local::LocalFileSystem, prefix::PrefixStore,
};
use url::Url;

use crate::CliError;

/// The whole value of the `Authorization` header that a WebDAV server is sent.
const AUTHORIZATION: &str = "SHADER_KILN_WEBDAV_AUTHORIZATION";

/// The store, or why it cannot be used now. A location that could never work is an error.
pub(super) type Opened = Result<Arc<dyn ObjectStore>, &'static str>;

pub(super) fn open(location: &str, fills: bool) -> Result<Opened, CliError> {
    // No message repeats the location, which may have had a password put in it.
    let usage = |message: &str| CliError::Usage(format!("the team cache's location {message}"));
    if !location.contains("://") {
        if fills {
            let _ = fs::create_dir_all(location);
        }
        let folder =
            LocalFileSystem::new_with_prefix(location).map_err(|_| "its folder is missing");
        return Ok(folder.map(|folder| Arc::new(folder) as _));
    }
    let url = Url::parse(location).map_err(|error| usage(&format!("is not a URL: {error}")))?;
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(usage(&format!(
            "must have no user, password or query. Put credentials in {AUTHORIZATION}, or in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
        )));
    }
    #[allow(deprecated, reason = "the provider that rustls prefers needs CMake to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let retry = RetryConfig { max_retries: 1, ..RetryConfig::default() };
    let store: object_store::Result<Arc<dyn ObjectStore>> = match url.scheme() {
        "s3" => s3(&url, retry),
        "http" | "https" => {
            let mut headers = HeaderMap::new();
            if let Ok(secret) = env::var(AUTHORIZATION) {
                let mut value = HeaderValue::from_str(&secret).map_err(|_| {
                    CliError::Usage(format!("{AUTHORIZATION} cannot be sent as a header"))
                })?;
                value.set_sensitive(true);
                headers.insert("authorization", value);
            }
            let options = ClientOptions::new().with_allow_http(true).with_default_headers(headers);
            let store = HttpBuilder::new()
                .with_url(location)
                .with_retry(retry)
                .with_client_options(options);
            store.build().map(|store| Arc::new(store) as _)
        }
        "file" => {
            let folder = url.to_file_path().map_err(|()| usage("names no folder"))?;
            return open(&folder.to_string_lossy(), fills);
        }
        _ => return Err(usage("must start with s3://, https:// or http://, or be a folder")),
    };
    Ok(store.map_err(|_| "its settings in the environment are incomplete or wrong"))
}

fn s3(url: &Url, retry: RetryConfig) -> object_store::Result<Arc<dyn ObjectStore>> {
    // With no key, the library would ask the cloud's metadata service for one.
    // CI services give an empty string for a secret that a job may not have.
    let is_anonymous = env::var_os("AWS_ACCESS_KEY_ID").is_none_or(|key| key.is_empty());
    let bucket = AmazonS3Builder::from_env()
        .with_bucket_name(url.host_str().unwrap_or_default())
        .with_skip_signature(is_anonymous)
        .with_allow_http(true)
        .with_retry(retry)
        .build()?;
    let folder = object_store::path::Path::from_url_path(url.path())?;
    Ok(Arc::new(PrefixStore::new(bucket, folder)))
}
