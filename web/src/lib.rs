//! The handlers of Delegant's console.
