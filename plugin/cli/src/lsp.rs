//! `shader-kiln lsp`: a language server that gives an editor the verdicts of `check` as its user types.

mod convert;
mod definition;
mod hover;
mod workspace;

use std::time::Duration;

use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::{
    HoverProviderCapability, OneOf, PublishDiagnosticsParams, ServerCapabilities,
    TextDocumentSyncKind, TextDocumentSyncOptions, TextDocumentSyncSaveOptions,
    notification::{
        DidChangeTextDocument, DidChangeWatchedFiles, DidCloseTextDocument, DidOpenTextDocument,
        DidSaveTextDocument, Notification as LspNotification, PublishDiagnostics,
    },
    request::{GotoDefinition, HoverRequest, Request as LspRequest},
};

use crate::{CliError, Verdict, args::LspArgs, targets};
use workspace::Workspace;

/// How long the user must stop typing before the slow checks are made.
const PAUSE: Duration = Duration::from_secs(1);

fn protocol_error(error: impl std::fmt::Display) -> CliError {
    CliError::Usage(format!("the connection to the editor has failed: {error}"))
}

pub fn run(args: &LspArgs) -> Result<Verdict, CliError> {
    let mut workspace = Workspace::new(args, targets::all(&args.scope)?);
    let (connection, threads) = Connection::stdio();
    let capabilities = serde_json::to_value(capabilities()).map_err(protocol_error)?;
    connection.initialize(capabilities).map_err(protocol_error)?;
    let send = |message: Message| connection.sender.send(message).map_err(protocol_error);
    let publish = |news: Vec<PublishDiagnosticsParams>| {
        news.into_iter().try_for_each(|params| {
            send(Notification::new(PublishDiagnostics::METHOD.to_owned(), params).into())
        })
    };
    loop {
        let patience = if workspace.has_unjoined() { PAUSE } else { Duration::MAX };
        match connection.receiver.recv_timeout(patience) {
            Ok(Message::Request(request))
                if connection.handle_shutdown(&request).map_err(protocol_error)? =>
            {
                break;
            }
            Ok(Message::Request(request)) => send(answer(request, &mut workspace).into())?,
            Ok(Message::Notification(notification)) => take_in(&notification, &mut workspace),
            Ok(Message::Response(_)) => {}
            Err(error) if error.is_timeout() => publish(workspace.join_next().unwrap_or_default())?,
            Err(_) => break,
        }
        // Edits that arrived during a check are taken together, so the server never falls behind.
        while connection.receiver.is_empty()
            && let Some(news) = workspace.check_next()
        {
            publish(news)?;
        }
    }
    drop(connection);
    threads.join()?;
    Ok(Verdict::Passed)
}

fn capabilities() -> ServerCapabilities {
    let sync = TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(TextDocumentSyncKind::FULL),
        save: Some(TextDocumentSyncSaveOptions::Supported(true)),
        ..Default::default()
    };
    ServerCapabilities {
        text_document_sync: Some(sync.into()),
        definition_provider: Some(OneOf::Left(true)),
        hover_provider: Some(HoverProviderCapability::Simple(true)),
        ..Default::default()
    }
}

fn answer(request: Request, workspace: &mut Workspace<'_>) -> Response {
    fn reply<R: LspRequest>(
        request: Request,
        handle: impl FnOnce(R::Params) -> R::Result,
    ) -> Response {
        match serde_json::from_value(request.params) {
            Ok(params) => Response::new_ok(request.id, handle(params)),
            Err(error) => {
                Response::new_err(request.id, ErrorCode::InvalidParams as i32, error.to_string())
            }
        }
    }
    match request.method.as_str() {
        GotoDefinition::METHOD => reply::<GotoDefinition>(request, |params| {
            definition::find(&workspace.cursor(&params.text_document_position_params)?)
                .map(Into::into)
        }),
        HoverRequest::METHOD => reply::<HoverRequest>(request, |params| {
            hover::describe(&workspace.cursor(&params.text_document_position_params)?)
        }),
        other => {
            let message = format!("shader-kiln does not answer {other}");
            Response::new_err(request.id, ErrorCode::MethodNotFound as i32, message)
        }
    }
}

fn take_in(notification: &Notification, workspace: &mut Workspace<'_>) {
    fn params<N: LspNotification>(notification: &Notification) -> Option<N::Params> {
        (notification.method == N::METHOD)
            .then(|| serde_json::from_value(notification.params.clone()).ok())?
    }
    if let Some(opened) = params::<DidOpenTextDocument>(notification) {
        let document = opened.text_document;
        workspace.set_text(document.uri, document.version, document.text);
    } else if let Some(mut edit) = params::<DidChangeTextDocument>(notification)
        && let Some(whole) = edit.content_changes.pop()
    {
        workspace.set_text(edit.text_document.uri, edit.text_document.version, whole.text);
    } else if let Some(closed) = params::<DidCloseTextDocument>(notification) {
        workspace.close(&closed.text_document.uri);
    } else if [DidSaveTextDocument::METHOD, DidChangeWatchedFiles::METHOD]
        .contains(&&*notification.method)
    {
        workspace.reread_all();
    }
}
