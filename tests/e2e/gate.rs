//! What the gate refuses, and what a game draws then.
