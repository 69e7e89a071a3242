//! The errors of a browser's WebGPU, which come some time after the calls that raise them.

use std::{
    collections::HashMap,
    pin::Pin,
    sync::{Arc, Mutex, OnceLock},
};

use bevy::tasks::IoTaskPool;

use super::{LinkKey, create::causes};
use crate::sync::lock;

/// An error scope that has been popped.
type Scope = Pin<Box<dyn Future<Output = Option<wgpu::Error>> + Send>>;

/// A browser has one thread, so the scopes that are open belong to the link that is being made.
#[derive(Default)]
pub(super) struct LateErrors {
    scopes: Mutex<Vec<Scope>>,
    /// Why the browser has refused each pipeline that it has.
    refusals: Arc<Mutex<HashMap<LinkKey, String>>>,
}

/// What the browser will say of a pipeline.
#[derive(Clone)]
pub(crate) struct LateVerdict {
    is_acceptance: Arc<OnceLock<bool>>,
    /// Nothing is ever sent. The channel closes once the browser has answered.
    answered: async_channel::Receiver<()>,
}

impl LateVerdict {
    pub async fn is_acceptance(&self) -> bool {
        let _ = self.answered.recv().await;
        self.is_acceptance.get() == Some(&true)
    }
}

impl LateErrors {
    /// Starts a link, unless the browser has refused the same one before.
    pub fn start(&self, key: &LinkKey) -> Result<(), String> {
        lock(&self.scopes).clear();
        lock(&self.refusals).get(key).cloned().map_or(Ok(()), Err)
    }

    pub fn add(&self, scope: Scope) {
        lock(&self.scopes).push(scope);
    }

    /// The verdict on all the calls since the link started.
    pub fn finish(&self, key: LinkKey) -> LateVerdict {
        let scopes = std::mem::take(&mut *lock(&self.scopes));
        let (sender, answered) = async_channel::bounded(1);
        let verdict = LateVerdict { is_acceptance: Arc::default(), answered };
        let (refusals, is_acceptance) = (self.refusals.clone(), verdict.is_acceptance.clone());
        let listen = async move {
            let mut first_error = None;
            for scope in scopes {
                first_error = first_error.or(scope.await.as_ref().map(causes));
            }
            is_acceptance.get_or_init(|| first_error.is_none());
            lock(&refusals).extend(first_error.map(|reason| (key, reason)));
            sender.close();
        };
        IoTaskPool::get().spawn(listen).detach();
        verdict
    }
}
