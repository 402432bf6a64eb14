//! The pages, stylesheet and scripts of Delegant's console.
