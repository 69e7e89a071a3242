#define_import_path sample::tone
const TONE = 0.5;
